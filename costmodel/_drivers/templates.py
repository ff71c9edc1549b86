"""Filling in a driver file's templates: `{name}`, `{name:int}`, `{if: …, then: …, else: …}` and `{each: …, as: …}`."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, TypeAdapter

from costmodel._inputs.errors import DriverError
from costmodel._inputs.yaml_file import Unquoted

PLACEHOLDER = re.compile(r"\{\{(?P<escaped>\w+(?::\w+)?)\}\}|\{(?P<name>\w+)(?::(?P<type>\w+))?\}")
Template: TypeAlias = Any
"""Whatever YAML can hold, with placeholders and choices anywhere in it."""
PARAMETERS = "tool parameters"
"""The key, among the values, of each listed tool's parameter names. No placeholder can spell it."""
OMITTED: Any = object()
TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "str": str,
    "upper": str.upper,
    "lower": str.lower,
    "lines": lambda listed: "\n".join(map(as_text, json.loads(listed))),
}
_BRANCHES = ("then", "else")


def typed(value: Template) -> Template:
    """A tool's arguments have no schema here, so an unquoted `true` or `3` means what it would in JSON."""
    if is_choice(value):
        return _each_branch(value, typed)
    if isinstance(value, Mapping):
        return {str(key): typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Unquoted):
        with suppress(ValueError):
            return json.loads(value.lower())
        return str(value)
    return value


def _as_written(word: Template) -> Template:
    """A word of a command stays as it was written, so that `1.50` keeps its zero."""
    if is_choice(word):
        return _each_branch(word, _as_written)
    if isinstance(word, list | tuple):
        return [_as_written(each) for each in word]
    if word is None:
        raise ValueError('a word is empty; remove it, or write ""')
    if isinstance(word, Mapping) and list(word.values()) == [None]:
        raise ValueError(f'put "{{{next(iter(word))}}}" in quotes')
    return typed(word) if isinstance(word, Mapping) else str(word)


def _each_branch(choice: Mapping[str, Template], read: Callable[[Template], Template]) -> dict[str, Template]:
    if choice.keys() - {"if", *_BRANCHES} or len(choice) == 1 or not isinstance(choice["if"], str):
        raise ValueError("a choice has `if: NAME`, and `then`, `else` or both")
    return {key: str(value) if key == "if" else read(value) for key, value in choice.items()}


def as_switch(value: Template) -> Template:
    if is_choice(value):
        return _each_branch(value, as_switch)
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        raise ValueError("give true or false") from None


Switch = Annotated[Template, BeforeValidator(as_switch)]
Values = Annotated[dict[str, Template], BeforeValidator(typed)]
Word = Annotated[Template, BeforeValidator(_as_written)]
Words = Annotated[tuple[Word, ...], BeforeValidator(lambda line: shlex.split(line) if isinstance(line, str) else line)]


def is_choice(template: Template) -> bool:
    return isinstance(template, Mapping) and "if" in template


def _is_repeat(template: Template) -> bool:
    return isinstance(template, Mapping) and template.keys() == {"each", "as"}


def choose(template: Template, values: Mapping[str, Any]) -> Template:
    while is_choice(template):
        template = template.get("then" if _holds(template["if"], values) else "else", OMITTED)
    return template


def _holds(condition: str, values: Mapping[str, Any]) -> bool:
    """`NAME`, `NAME=VALUE`, or `TOOL.PARAMETER`, which is taken to hold until the server has listed that tool."""
    name, equals, wanted = (part.strip() for part in condition.partition("="))
    tool, dot, parameter = name.rpartition(".")
    if dot:
        return parameter in values.get(PARAMETERS, {}).get(tool, [parameter])
    return as_text(values.get(name)) == wanted if equals else bool(values.get(name))


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def fill(template: Template, values: Mapping[str, Any]) -> Any:
    """One pass, so braces in a task's text stay text. A lone placeholder keeps its value's type."""
    template = choose(template, values)
    if _is_repeat(template):
        return [fill(template["as"], {**values, **item}) for item in values.get(template["each"]) or ()]
    if isinstance(template, dict):
        filled = {key: fill(inner, values) for key, inner in template.items()}
        return {key: value for key, value in filled.items() if value is not OMITTED}
    if isinstance(template, list):
        return [item for item in (fill(each, values) for each in template) if item is not OMITTED]
    if not isinstance(template, str):
        return template
    if (whole := PLACEHOLDER.fullmatch(template)) and whole["name"]:
        return _value(whole, values)
    return PLACEHOLDER.sub(lambda match: as_text(_value(match, values)), template)


def _value(match: re.Match[str], values: Mapping[str, Any]) -> Any:
    if match["escaped"]:
        return f"{{{match['escaped']}}}"
    value = values.get(match["name"])
    if value is None or not match["type"]:
        return value
    try:
        return TYPES[match["type"]](as_text(value))
    except (ValueError, TypeError):
        wanted = "list" if match["type"] == "lines" else "whole number"
        raise DriverError(f"the driver file has {match[0]}, and {as_text(value)[:80]} is not a {wanted}") from None


def words(templates: Template, values: Mapping[str, Any]) -> Iterator[tuple[Template, str]]:
    """Each word of a command, after its template. One that holds a list is repeated for each item."""
    template = choose(templates, values)
    if isinstance(template, list | tuple):
        for each in template:
            yield from words(each, values)
    elif template is not OMITTED:
        names = [name for name, _ in placeholders(template)] if isinstance(template, str) else []
        listed = next((name for name in names if isinstance(values.get(name), list)), None)
        for each in [{**values, listed: item} for item in values[listed]] if listed else [values]:
            yield template, as_text(fill(template, each))


def placeholders(template: Template) -> Iterator[tuple[str, str | None]]:
    """The name and type of every value that it may use, in either branch of a choice."""
    if is_choice(template):
        name = template["if"].partition("=")[0].strip()
        if "." not in name:
            yield name, None
        yield from placeholders([template.get(branch) for branch in _BRANCHES])
    elif _is_repeat(template):
        yield str(template["each"]), None
        yield from placeholders(template["as"])
    elif isinstance(template, Mapping | list | tuple):
        for inner in template.values() if isinstance(template, Mapping) else template:
            yield from placeholders(inner)
    elif isinstance(template, str):
        yield from ((match["name"], match["type"]) for match in PLACEHOLDER.finditer(template) if match["name"])


def names_in(template: Template) -> set[str]:
    return {name for name, _ in placeholders(template)}


def agreement(template: object, given: object) -> float:
    """How many of the template's fixed values, such as `action: CLICK`, someone else's call has too.

    Minus infinity if it has another value for one of them.
    """
    if (
        given is None
        or is_choice(template)
        or _is_repeat(template)
        or (isinstance(template, str) and names_in(template))
    ):
        return 0
    if isinstance(template, dict) and isinstance(given, Mapping):
        return sum(agreement(inner, given.get(key)) for key, inner in template.items())
    if isinstance(template, list) and isinstance(given, list) and len(template) == len(given):
        return sum(map(agreement, template, given))
    return 1 if template == given else float("-inf")


def values_in(template: Template, given: object) -> dict[str, Any]:
    """The reverse of `fill`: what someone else's call gave for each placeholder that stands alone."""
    if _is_repeat(template):
        return (
            {template["each"]: [values_in(template["as"], each) for each in given]} if isinstance(given, list) else {}
        )
    if is_choice(template):
        pairs = [(template[branch], given) for branch in _BRANCHES if branch in template]
    elif isinstance(template, dict) and isinstance(given, Mapping):
        pairs = [(inner, given[key]) for key, inner in template.items() if key in given]
    elif isinstance(template, list) and isinstance(given, list) and len(template) == len(given):
        pairs = list(zip(template, given, strict=True))
    else:
        lone = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
        return {lone["name"]: given} if lone and lone["name"] else {}
    return {name: value for pair in pairs for name, value in values_in(*pair).items()}
