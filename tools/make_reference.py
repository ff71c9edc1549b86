"""Writes the manual's pages of flags and of file keys: `python -m tools.make_reference`, after `make_schemas`."""

import inspect
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from costmodel._cli.main import build_app
from tools.make_schemas import Schema, schemas

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
_GENERATED = "<!-- Written by tools/make_reference.py. -->"
_TITLES = {"scenario": "Scenario files", "task": "Task files", "driver": "Driver files"}


def _flag(parameter: Any) -> str:
    names = "/".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    return f"{names} {parameter.metavar}" if parameter.metavar else names


def _entry(parameter: Any) -> str:
    text = re.sub(r"  \[default: (.*)\]", r" (default: \1)", parameter.help)
    has_default = parameter.show_default and parameter.default and not parameter.required
    return f"- `{_flag(parameter)}`: {text}{f' (default: {parameter.default})' if has_default else ''}"


def commands_page() -> str:
    root: Any = get_command(build_app())
    flags = {name: [p for p in each.params if not p.hidden] for name, each in root.commands.items()}
    uses = Counter(_entry(each) for own in flags.values() for each in own)
    parts = ["# Commands", _GENERATED, "`costmodel COMMAND --help` prints the same, with an example."]
    parts += ["## Flags that commands share", "\n".join(sorted(entry for entry, count in uses.items() if count > 1))]
    for name, own in flags.items():
        about = inspect.cleandoc(root.commands[name].help).partition("\n\nExample")[0]
        shared = ", ".join(f"`{_flag(each).split()[0]}`" for each in own if uses[_entry(each)] > 1)
        parts += [f"## {name}", about, "\n".join(_entry(each) for each in own if uses[_entry(each)] == 1)]
        parts += [f"Shared: {shared}."] if shared else []
    return "\n\n".join(filter(None, parts)) + "\n"


def _keys_within(schema: Schema, file: Schema) -> Iterator[Schema]:
    """The mappings that a value may be, or be a list of."""
    if "$ref" in schema:
        yield from _keys_within(file["$defs"][schema["$ref"].rpartition("/")[2]], file)
    if "properties" in schema:
        yield schema["properties"]
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _keys_within(inner, file)


def _sections(path: str, schema: Schema, file: Schema, told: set[tuple[str, str]]) -> Iterator[str]:
    """A key that means the same in several places is told of once, where it first comes."""
    keys = {key: value for found in _keys_within(schema, file) for key, value in found.items()}
    new = {key: value for key, value in keys.items() if "description" in value}
    new = {key: value for key, value in new.items() if (key, value["description"]) not in told}
    told |= {(key, value["description"]) for key, value in new.items()}
    if new:
        yield from [f"Under `{path}`:"] if path else []
        yield "\n".join(f"- `{key}`{_default(value)}: {value['description']}" for key, value in new.items())
    for key, value in sorted(new.items(), key=lambda item: item[0] in ("variants", "setup", "task")):
        yield from _sections(f"{path}.{key}".lstrip("."), value, file, told)


def _default(schema: Schema) -> str:
    return f" ({json.dumps(schema['default'])})" if schema.get("default") else ""


def keys_page() -> str:
    about = "Defaults are in brackets. A key that can stand in several places is described where it first comes."
    parts = ["# File keys", _GENERATED, about]
    for name, text in schemas().items():
        file = json.loads(text)
        parts += [f"## {_TITLES[name.removesuffix('.json')]}", *_sections("", file, file, set())]
    return "\n\n".join(parts) + "\n"


def pages() -> dict[str, str]:
    return {"commands.md": commands_page(), "keys.md": keys_page()}


if __name__ == "__main__":
    for file_name, content in pages().items():
        (FOLDER / file_name).write_text(content, encoding="utf-8")
