"""Holding a driver file's calls to the tools that its server lists."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from mcp.types import Tool
from referencing import Registry
from referencing.exceptions import Unresolvable

from costmodel._actions.actions import ACTIONS
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.templates import as_text
from costmodel._errors import suggest


class Mismatch(NamedTuple):
    text: str
    is_certain: bool = True
    """A server may well take an argument that its schema neither lists nor forbids."""


class _Captured(str):
    """Stands for a value whose type is not known until the driver has answered."""


def mismatches(spec: DriverSpec, tools: Sequence[Tool]) -> Iterator[Mismatch]:
    schemas = {tool.name: tool.input_schema for tool in tools}
    values = _samples(spec)
    for key, call in spec.file.every_call.items():
        if call.tool in schemas:
            yield from _against(schemas[call.tool], call.arguments(values), f"{key}.args", call.tool)
        else:
            yield Mismatch(f"{key}.tool is {call.tool}, which the driver lacks; {suggest(call.tool, schemas)}")


def _samples(spec: DriverSpec) -> dict[str, Any]:
    """Values of the types that a replay would fill in."""
    captures = [*spec.file.capture, *(name for call in spec.file.setup for name in call.capture)]
    return {
        **dict.fromkeys(("app", "scratch", "browser"), "1"),
        **{name: sample for action in ACTIONS.values() for name, sample in action.samples.items()},
        **{"pid": 1, "episode": 1, "browser_flags": [], "with_state": True, "root": False},
        **dict.fromkeys(captures, _Captured("1")),
        **spec.values,
    }


def _against(schema: dict[str, Any], arguments: dict[str, Any], key: str, tool: str) -> Iterator[Mismatch]:
    listed = schema.get("properties") or {}
    unlisted = [name for name in arguments if name not in listed]
    if (is_closed := schema.get("additionalProperties") is False) or listed:
        for name in unlisted:
            remedy = suggest(name, listed) if listed else "remove it"
            yield Mismatch(f"{key}.{name} is not a parameter of {tool}; {remedy}", is_closed)
    validator = validator_for(schema, Draft202012Validator)
    try:
        validator.check_schema(schema)
        # An empty registry keeps a schema's remote references from being fetched.
        errors = list(validator(schema, registry=Registry()).iter_errors(arguments))
    except (SchemaError, Unresolvable):
        yield Mismatch(f"{key} was not checked: the schema of {tool} is not usable", is_certain=False)
        return
    for error in errors:
        is_reported = error.validator == "additionalProperties" and not error.absolute_path
        # Of a sample only the type is real.
        is_sample = error.instance == "1" and error.validator not in ("type", "anyOf")
        if not (is_reported or is_sample or isinstance(error.instance, _Captured)):
            place = ".".join([key, *(as_text(part) for part in error.absolute_path)])
            as_number = error.instance == "1" and error.validator_value in ("integer", "number")
            problem = 'is text, and a number is wanted; write "{NAME:int}"' if as_number else error.message[:200]
            yield Mismatch(f"{place} does not suit {tool}: {problem}")
