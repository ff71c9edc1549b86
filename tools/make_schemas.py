"""Writes the JSON Schemas in `schemas/` from the models that read the files: `python -m tools.make_schemas`.

A schema checks keys and the shape of values as they are typed. What depends on several keys is left to costmodel.
"""

import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.base import OneValue
from costmodel._drivers.schema import DriverFile
from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Quantity
from costmodel._inputs.yaml_file import FORMAT_VERSION
from costmodel._replay.task import TaskFile
from costmodel._scenario.inputs import Inputs
from costmodel._scenario.layers import BASES
from costmodel._waits.base import Policy
from costmodel._waits.policies import POLICIES, PRESETS

Schema = dict[str, Any]
FOLDER = Path(__file__).parent.parent / "schemas"
_DESCRIPTIONS = yaml.safe_load(Path(__file__).with_name("schema_descriptions.yaml").read_bytes())
# An editor takes an unquoted 7 or true for a number or a truth value, where costmodel keeps the text.
_TEXT = {"type": ["string", "number", "boolean"]}
_NOTHING = {"type": "null"}
_LIST = {"type": "array"}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": [each for schema in schemas for each in (schema["anyOf"] if [*schema] == ["anyOf"] else [schema])]}


def _keys(properties: Schema, *required: str) -> Schema:
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}


def _list_of(item: Schema, **more: int) -> Schema:
    return _LIST | {"items": item, **more}


def _described(owner: str, properties: Schema) -> Schema:
    return {key: {"description": _DESCRIPTIONS[owner][key], **schema} for key, schema in properties.items()}


def _description(model: type[Model], key: str) -> str:
    for owner in model.__mro__:
        if key in _DESCRIPTIONS.get(owner.__name__, ()):
            return str(_DESCRIPTIONS[owner.__name__][key])
    if key in ACTIONS and (about := ACTIONS[key].__doc__):
        return about.splitlines()[0]
    raise LookupError(f"describe {model.__name__}.{key} in tools/schema_descriptions.yaml")


class _Generator(GenerateJsonSchema):
    """For a file that may give only some of its keys, as one that extends another does."""

    whole = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.shared: Schema = {}

    def share(self, name: str, schema: Schema) -> Schema:
        """Names a schema that many keys use. pydantic would trip over a `$ref` that is not its own."""
        self.shared[name] = schema
        return {"shared": name}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> Schema:
        return dict(_TEXT)

    def bool_schema(self, schema: Any) -> Schema:
        return self.share("truth", {"enum": [True, False, "yes", "no", "on", "off"]})

    def default_schema(self, schema: Any) -> Schema:
        inner, default = self.generate_inner(schema["schema"]), schema.get("default")
        return inner | ({"default": default} if isinstance(default, int | float | str) else {})

    def model_schema(self, schema: Any) -> Schema:
        if (model := schema["cls"]) is Policy:
            return self.policy()
        if issubclass(model, OneValue):
            value = super().model_schema(schema)["properties"]["value"]
            if "items" in value:
                return _either(value, value["items"])
            return _either(_TEXT, {"type": "object", "maxProperties": 1})
        found = super().model_schema(schema)
        properties: Schema = {}
        for key, value in found["properties"].items():
            properties[key] = {"description": _description(model, key), **self.value(value)}
        keys = self.section(properties, found.get("required", []) if self.whole else [])
        # Some take one word in place of their keys. These are good for all that do.
        for word in ("result", "run", "back", "down", "accept"):
            with suppress(ValueError):
                model.model_validate(word)
                return _either(keys, _TEXT)
        return keys

    def value(self, schema: Schema) -> Schema:
        return schema

    def section(self, properties: Schema, required: list[str]) -> Schema:
        return _keys(properties, *required)

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        match schema["function"]["function"].__name__:
            case "_as_list" | "one_or_more":
                return _either(inner, inner["items"])
            case "_words":
                return _either(inner, _TEXT)
        return inner

    def function_wrap_schema(self, schema: Any) -> Schema:
        inner = super().function_wrap_schema(schema)
        takes_env = schema["function"]["function"].__name__ == "_text_or_env"
        return _either(inner, _keys({"env": _TEXT}, "env")) if takes_env else inner

    def function_plain_schema(self, schema: Any) -> Schema:
        read = schema["function"]["function"]
        if isinstance(read, Quantity):
            return self.number(read)
        if isinstance(read, partial):
            return self.varying(*read.args)
        return {"screenshot_size": self.size, "_validate": self.policy}[read.__name__]()

    def number(self, quantity: Quantity) -> Schema:
        units = "|".join(dict.fromkeys(each for unit in quantity.units for each in (unit, unit.upper())))
        digits = r"\d[\d,_ ]*\.?\d*" if quantity.grouped else r"\d+\.?\d*"
        pattern = rf"^\$?({digits}|\.\d+)([eE][-+]?\d+)?" + (f" ?({units})?$" if units else "$")
        schema = {"type": ["number", "string"], "minimum": quantity.least, "maximum": quantity.most, "pattern": pattern}
        schema["patternErrorMessage"] = quantity.remedy
        name = next((name for name, known in self.shared.items() if known == schema), None)
        return self.share(name or f"number{sum(key.startswith('number') for key in self.shared) + 1}", schema)

    def varying(self, quantity: Quantity) -> Schema:
        number = self.number(quantity)
        shapes = {"median": number, "p95": number, "uniform": _list_of(number, minItems=2, maxItems=2)}
        shapes["samples"] = _list_of(number, minItems=1)
        either = _either(number, self.section(_described("distribution", shapes), []))
        return self.share(f"varying_{number['shared']}", either)

    def size(self) -> Schema:
        pair = _list_of({"type": "integer", "minimum": 1}, minItems=2, maxItems=2)
        text = {"type": "string", "pattern": r"^(\d+ ?[xX×] ?\d+|no|none|off)$"}
        return self.share("size", _either(text, pair, {"const": False}))

    def policy(self) -> Schema:
        names = [*POLICIES, *PRESETS]
        parameters = {"kind": {"enum": names}}
        for policy in POLICIES.values():
            for key, field in policy.model_fields.items():
                parameters |= {key: self.value(self.number(field.metadata[0].func))} if key != "kind" else {}
        spelt = {"type": "string", "pattern": f"^({'|'.join(names)})(:.+)?$", "examples": names}
        return self.share("wait", _either(spelt, self.section(_described("wait", parameters), [])))


class _WholeFile(_Generator):
    whole = True


class _Scenario(_Generator):
    """Any value may be empty or come with its origin, and any key may be dotted."""

    def _origin(self) -> Schema:
        origin = _described("origin", {"basis": {"enum": list(BASES)}, "source": _TEXT})
        return {key: self.share(key, schema) for key, schema in origin.items()}

    def value(self, schema: Schema) -> Schema:
        default = {"default": schema.pop("default")} if "default" in schema else {}
        bare = [each for each in schema.get("anyOf", [schema]) if each != _NOTHING]
        if "$ref" in bare[0]:
            return _either(*bare, _NOTHING)
        given = _keys(_described("origin", {"value": _either(*bare)}) | self._origin(), "value")
        either = _either(*bare, given, _NOTHING)
        return (self.share(f"given_{bare[0]['shared']}", either) if "shared" in bare[0] else either) | default

    def section(self, properties: Schema, required: list[str]) -> Schema:
        dotted: Schema = {"patternProperties": {rf"^({'|'.join(properties)})\.": {}}}
        return _keys(properties | self._origin()) | dotted


def _generate(model: type[Model], generator: _Generator) -> Schema:
    model.model_rebuild()
    schema = generator.generate(model.__pydantic_core_schema__)
    schema["$defs"] = schema.get("$defs", {}) | generator.shared
    for each in (schema, *schema["$defs"].values()):
        each.pop("title", None)
    return schema


def _file(kind: str, schema: Schema, **own_keys: Schema) -> str:
    own = _described(kind, own_keys) | _described("file", {"format_version": {"const": FORMAT_VERSION}})
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"costmodel {kind}"}
    body = {key: value for key, value in schema.items() if key not in ("$defs", "description")}
    whole = head | body | {"properties": own | schema["properties"], "$defs": schema["$defs"]}
    text = json.dumps(whole, indent=1, ensure_ascii=False)
    return re.sub(r'"shared": "(\w+)"', r'"$ref": "#/$defs/\1"', text) + "\n"


def schemas() -> dict[str, str]:
    """The text of each file, by its name."""
    scenario = _generate(Inputs, _Scenario())
    scenario["$defs"]["variant"] = {key: value for key, value in scenario.items() if key != "$defs"}
    variants = {"type": "object", "additionalProperties": _either({"shared": "variant"}, _NOTHING)}
    driver = _generate(DriverFile, _Generator())
    for key in ("own_wait", "returns_state"):
        own = driver["properties"][key]
        choice = _keys({"if": _TEXT, "then": {}, "else": {}}, "if")
        driver["properties"][key] = {"description": own.pop("description")} | _either(own, choice)
    task = _generate(TaskFile, _WholeFile())
    app = task["properties"]["app"]
    task["properties"]["app"] = {"description": app.pop("description")} | _either(app, {"type": "string"})
    return {
        "scenario.json": _file("scenario", scenario, title=_TEXT, about=_TEXT, variants=variants),
        "task.json": _file("task", task),
        "driver.json": _file("driver", driver, extends=_TEXT),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, content in schemas().items():
        (FOLDER / file_name).write_text(content, encoding="utf-8")
