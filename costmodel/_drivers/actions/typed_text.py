"""Text to type, which a task may give as `{env: NAME}` to keep it out of the file."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator

from costmodel._drivers.actions.elements import Text
from costmodel._inputs.model import plain_keys
from costmodel._inputs.secrets import reveal, variable_holding


class Secret(str):
    variable: str

    @classmethod
    def of(cls, variable: str) -> "Secret":
        secret = cls(reveal(variable))
        secret.variable = variable
        return secret


def _text_or_env(given: object, as_text: ValidatorFunctionWrapHandler) -> object:
    if not isinstance(given, Mapping):
        return given if isinstance(given, Secret) else as_text(given)
    if list(keys := plain_keys(given)) != ["env"] or not isinstance(keys["env"], str):
        raise ValueError("give text, or {env: NAME} to take it from an environment variable")
    try:
        return Secret.of(str(keys["env"]))
    except KeyError:
        raise ValueError(f"the environment variable {keys['env']} is not set; set it") from None


def _written(text: str) -> object:
    return {"env": text.variable} if isinstance(text, Secret) else text


TypedText = Annotated[Text, WrapValidator(_text_or_env), PlainSerializer(_written)]


def as_typed(recorded: object) -> str:
    """What a live agent typed, as a secret if the environment holds it as one."""
    return Secret.of(variable) if (variable := variable_holding(str(recorded))) else str(recorded)
