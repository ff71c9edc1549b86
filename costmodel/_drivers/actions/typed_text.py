"""The kinds of text in a task. Each may be given as `{env: NAME}`, to keep it out of the file."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from costmodel._inputs.model import plain_keys
from costmodel._inputs.secrets import Secret, variable_holding


def _whole(text: object, info: ValidationInfo) -> object:
    """A name that YAML dropped would match every element, and one that it cut short would match the wrong one."""
    if text is None and info.context:
        raise ValueError("put quotes round null, ~ and text that starts with # or &, or remove the key")
    if cut := getattr(text, "cut", ""):
        raise ValueError(f"YAML takes{cut} for a comment; put quotes round the whole text, or a space after the #")
    return text


def _text_or_env(given: object, as_text: ValidatorFunctionWrapHandler) -> object:
    if not isinstance(given, Mapping):
        return given if isinstance(given, Secret) else as_text(given)
    if list(keys := plain_keys(given)) != ["env"] or not isinstance(keys["env"], str):
        raise ValueError("give text, or {env: NAME} to take it from an environment variable")
    return Secret.of(str(keys["env"]))


def _filled(text: str | None, info: ValidationInfo, is_address: bool = False) -> str | None:
    """Only a file's own text is filled in: a page must not be able to name a variable."""
    if not text or not info.context or isinstance(text, Secret):
        return text
    return Secret.filled(text, is_address or "://" in text)


def _filled_address(text: str, info: ValidationInfo) -> str | None:
    return _filled(text, info, is_address=True)


def _written(text: str | None) -> object:
    return text.written if isinstance(text, Secret) else text


_OR_ENV, _WRITTEN = WrapValidator(_text_or_env), PlainSerializer(_written)
TypedText = Annotated[str, BeforeValidator(_whole), _OR_ENV, _WRITTEN]
"""Typed as it stands, braces and all."""
Text = Annotated[TypedText, AfterValidator(_filled)]
"""May also have `{env: NAME}` within it, as may those below."""
OptionalText = Annotated[str | None, BeforeValidator(_whole), _OR_ENV, _WRITTEN, AfterValidator(_filled)]
Address = Annotated[str, _OR_ENV, _WRITTEN, AfterValidator(_filled_address)]
CommandWord = Annotated[str, _OR_ENV, _WRITTEN, AfterValidator(_filled)]


def as_typed(recorded: object) -> str:
    """What a live agent typed, as a secret if the environment holds it as one."""
    return Secret.of(variable) if (variable := variable_holding(str(recorded))) else str(recorded)
