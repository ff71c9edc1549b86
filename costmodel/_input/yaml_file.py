"""YAML files and flags, with errors that say what to type instead."""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml.reader import Reader, ReaderError

from costmodel._errors import InputError, newer_format
from costmodel._files import read_file
from costmodel._input.model import BadKey, checked, plain_keys
from costmodel._input.quantities import NATURAL
from costmodel._input.yaml_loader import load
from costmodel._limits import YAML_BYTES

FORMAT_VERSION = 1
"""Of scenarios, tasks and driver files. One that does not give its `format_version` has version 1."""
_HINTS = {"\t": "indent with spaces, not tabs", "`": "remove the Markdown fence"}
_PASTED_SPACES = re.compile(r"^[ -]*\u00a0[ \u00a0-]*|[:,]\u00a0", re.MULTILINE)
"""Text from a web page has no-break spaces, which YAML takes for letters."""


def yaml_text(content: str | bytes, origin: str) -> str:
    try:
        text = Reader(content).buffer.removeprefix("\ufeff").removesuffix("\0")
    except ReaderError as error:
        cause = f"{error.reason}, at position {error.position:,}"
        raise InputError(f"{origin}: not text that can be read ({cause}); save it as UTF-8") from None
    if "\u00a0" in text:
        text = _PASTED_SPACES.sub(lambda spaces: spaces[0].replace("\u00a0", " "), text)
    return str(text)


def parse_yaml(content: str | bytes, origin: str) -> Any:
    text = yaml_text(content, origin)
    try:
        return load(text, origin)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"{origin}, line {mark.line + 1}" if mark else origin
        raise InputError(f"{where}: not valid YAML: {error.problem}{_hint(error, text)}") from None


def _hint(error: yaml.MarkedYAMLError, text: str) -> str:
    if ";" in str(error.problem) or not error.problem_mark:
        return ""
    at = error.problem_mark.index
    if hint := _HINTS.get(text[at : at + 1]):
        return f"; {hint}"
    if "another document" in str(error.problem):
        return "; remove the --- or put what follows it in a file of its own"
    opened = error.context_mark
    start = f" from line {opened.line + 1}" if opened and opened.line != error.problem_mark.line else ""
    return f"; check the indentation and brackets{start}, and put quotes round text that holds any of : # * & @ % {{ ["


def read_mapping(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_file(path, YAML_BYTES), str(path))
    if not isinstance(content, dict):
        found = "is empty" if content is None else "does not hold keys"
        raise InputError(f"{path}: {found}; write lines of `key: value`")
    return current_keys(content, str(path))


def current_keys(content: Any, origin: str) -> dict[str, Any]:
    """A file's top level, with plain keys and without its `format_version`, which must be one that is known."""
    try:
        plain = plain_keys(content)
    except BadKey as error:
        raise InputError(f"{origin}: {error}") from None
    version = checked(f"{origin}: format_version", plain.pop("format_version", FORMAT_VERSION), NATURAL)
    if version > FORMAT_VERSION:
        raise newer_format(origin, version, FORMAT_VERSION)
    return plain


def parse_assignment(text: str) -> tuple[str, Any]:
    """`KEY=VALUE` from the command line. The value is read as it would be in a file."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip() or not value.strip():
        raise InputError(f"--set {text}: give KEY=VALUE, such as model.latency_s=2")
    return key.strip(), parse_yaml(value, f"--set {key}")
