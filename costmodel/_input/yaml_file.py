"""YAML whose scalars stay text, so that `no`, `007` and `1e3` get their meaning from the field."""

from pathlib import Path
from typing import Any

import yaml

from costmodel._errors import InputError

_STR = "tag:yaml.org,2002:str"
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")

_HINTS = {"\t": "; indent with spaces, not tabs", "`": "; remove the Markdown fence"}


class Unquoted(str):
    """A scalar written without quotes: it may stand for a number or a truth value."""


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value} is given twice; keep one"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _text(loader: _Loader, node: yaml.ScalarNode) -> str:
    text = loader.construct_scalar(node)
    return text if node.style else Unquoted(text)


_Loader.add_constructor(_STR, _text)


def parse_yaml(content: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = next((hint for character, hint in _HINTS.items() if repr(character) in str(error.problem)), "")
        raise InputError(f"{origin}{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise InputError(f"{origin}: not text that can be read; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{origin}: nested too deeply") from None


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        # Text pasted from a web page has no-break spaces, which after a colon would join a key to its value.
        content = parse_yaml(path.read_bytes().replace(":\u00a0".encode(), b": "), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if not isinstance(content, dict):
        found = "is empty" if content is None else "does not hold keys"
        raise InputError(f"{path}: {found}; write lines of `key: value`")
    return content


def parse_assignment(text: str, flag: str = "--set") -> tuple[str, Any]:
    """`KEY=VALUE` from the command line. The value is read as it would be in a file."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip() or not value.strip():
        raise InputError(f"{flag} {text}: give KEY=VALUE, such as model.latency_s=2")
    return key.strip(), parse_yaml(value, f"{flag} {key}")
