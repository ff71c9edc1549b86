"""The base of every typed-in structure, and errors that give the file, field, value and remedy."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model, model_validator
from pydantic_core import ErrorDetails

from costmodel._inputs.errors import InputError, suggest

_T = TypeVar("_T")
_REMEDIES = {
    "bool_parsing": "give true or false",
    "bool_type": "give true or false",
    "string_type": "give text",
    "model_type": "give keys with values",
    "dict_type": "give keys with values",
    "list_type": "give a list",
    "tuple_type": "give a list",
    "date_from_datetime_parsing": "give a date such as 2026-05-31",
    "date_from_datetime_inexact": "give a date such as 2026-05-31",
    "too_short": "give at least one",
}


def plain_key(key: object) -> str:
    """A key without the differences that nobody means: case, and hyphen or space for underscore."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


AnyCase = BeforeValidator(plain_key)
"""For a field that takes one of a few words."""


def one_or_more(given: object) -> object:
    """For a field that takes a list, or its only item."""
    return given if isinstance(given, list | tuple) else () if given is None else [given]


class BadKey(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key} {problem}")


def plain_keys(mapping: Mapping[Any, _T]) -> dict[str, _T]:
    plain: dict[str, _T] = {}
    for key, value in mapping.items():
        if plain_key(key) in plain:
            raise BadKey(plain_key(key), "is given twice; keep one")
        plain[plain_key(key)] = value
    return plain


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        data = cls._from_shorthand(data)
        if not isinstance(data, Mapping):
            return data
        plain = plain_keys(data)
        for key in plain:
            if key not in cls.model_fields:
                raise cls._unknown(key)
        return plain

    @classmethod
    def _unknown(cls, key: str, also: Iterable[str] = ()) -> BadKey:
        remedy = suggest(key, [*cls.model_fields, *also])
        if homes := [
            f"{name}.{key}" for name in cls.model_fields for each in cls._under(name) if key in each.model_fields
        ]:
            remedy = f"did you mean {' or '.join(homes)}?"
        elif not remedy.endswith("?"):
            remedy += "; or upgrade costmodel, if it is from a newer release"
        return BadKey(key[:80], f"is not a known key; {remedy}")

    @classmethod
    def _under(cls, name: str) -> list[type["Model"]]:
        return list(_models_in(cls.model_fields[name].annotation))

    @classmethod
    def check_path(cls, dotted: str, origin: str, also: Iterable[str] = ()) -> None:
        """For a key with no value, which validation never sees. `also` are top-level keys that are read elsewhere."""
        model, parts = cls, dotted.split(".")
        for depth, part in enumerate(parts):
            if depth and part.isdigit():
                continue
            if part not in model.model_fields:
                unknown = model._unknown(part, () if depth else also)
                raise InputError(f"{origin}: {'.'.join([*parts[:depth], str(unknown)])}")
            if not (inner := model._under(part)) or inspect.isabstract(inner[0]):
                return
            model = inner[0]

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        """Override to accept a shorter spelling, such as a bare string, for the whole mapping."""
        return data

    @classmethod
    def parse(cls, data: Any, origin: str) -> Self:
        """Validators get `origin` as their context, which tells what was typed from what our own code builds."""
        try:
            return cls.model_validate(data, context=origin)
        except ValidationError as error:
            raise InputError("\n".join(f"{origin}: {_explain(e)}" for e in error.errors()[:5])) from None


def with_optional(name: str, fields: Mapping[str, type]) -> type[Model]:
    """A base with a key for each entry of a list of kinds, so that a new kind needs no edit where it is used."""
    optional: dict[str, Any] = {key: (kind | None, None) for key, kind in fields.items()}
    return create_model(name, __base__=Model, **optional)


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if inner := get_args(annotation):
        for each in inner:
            yield from _models_in(each)
    elif isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation


def checked(name: str, value: object, read: Callable[[object], _T]) -> _T:
    """One flag or argument, held to the same rules as a field in a file."""
    try:
        return read(value)
    except ValueError as error:
        raise InputError(f"{name} is {str(value)[:80] or 'empty'}; {error}") from None


def _explain(error: ErrorDetails) -> str:
    # People count the items of a list from 1.
    field = ".".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    # An action that is written as one value has no key of its own.
    field = re.sub(r"^((?:steps|setup)\.\d+\.(?!expect)\w+)\.value\b", r"\1", field)
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, BadKey):
        return f"{field}.{cause}" if field else str(cause)
    if error["type"] == "missing":
        return f"{field} is missing; add it"
    remedy = _REMEDIES.get(error["type"]) or str(cause or error["msg"].replace("Input should be", "give"))
    value = error["input"]
    if isinstance(value, Mapping | list | BaseModel):
        return f"{field}: {remedy}" if field else remedy
    return f"{field} is {'empty' if value in (None, '') else str(value)[:80]}; {remedy}"
