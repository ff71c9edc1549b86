"""YAML files and flags, with errors that say what to type instead."""

import gc
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.reader import Reader, ReaderError

from costmodel._inputs.errors import InputError, newer_format
from costmodel._inputs.files import read_file
from costmodel._inputs.limits import NESTING, YAML_BYTES, YAML_VALUES
from costmodel._inputs.model import BadKey, checked, plain_keys
from costmodel._inputs.quantities import NATURAL

# YAML whose scalars stay text, so that `no`, `007` and `1e3` get their meaning from the field.

_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = [_TAG + name for name in ("str", "int", "float", "bool", "timestamp")]
_KEPT_TAGS = (_TAG + "null", _TAG + "merge")
_HASH_WORD = re.compile(r" #[^\s#]\S*")


class Unquoted(str):
    """A scalar written without quotes: it may stand for a number or a truth value."""

    cut = ""
    """A word after it that YAML took for a comment, as in `Order #42`."""


def _refusal(problem: str, where: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=where.start_mark)


def _is_plain(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and bool(node.value)


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text = text
        self._checked: set[Node] = set()

    def _between(self, before: Node, after: Node) -> str:
        return self._text[before.end_mark.index : after.start_mark.index]

    def construct_text(self, node: ScalarNode) -> str:
        text = self.construct_scalar(node)
        if node.style:
            return text
        unquoted = Unquoted(text)
        if cut := _HASH_WORD.match(self._text, node.end_mark.index):
            unquoted.cut = cut[0]
        return unquoted

    def flatten_mapping(self, node: MappingNode) -> None:
        """Once `<<` has been merged in, a key that overrides another looks like one given twice."""
        if node not in self._checked:
            self._checked.add(node)
            if node.flow_style:
                self._rejoin(node)
            seen = set()
            for key, _ in node.value:
                if not isinstance(key, ScalarNode):
                    raise _refusal("a key must be text; put quotes round text that starts with { or [", key)
                if key.value in seen:
                    raise _refusal(f"the key {key.value} is given twice; keep one", key)
                seen.add(key.value)
                if key.tag == _TAG + "null":
                    key.tag = _TAG + "str"
        super().flatten_mapping(node)

    def _rejoin(self, node: MappingNode) -> None:
        """YAML reads `{tokens: 15,000}` as 15 tokens and a key named 000."""
        pairs: list[tuple[Node, Node]] = []
        for key, value in node.value:
            if value.value != "" or not _is_plain(key) or self._between(key, value).lstrip().startswith(":"):
                pairs.append((key, value))
            elif ":" in key.value:
                raise _refusal(f"{key.value} has no value; put a space after its colon", key)
            elif pairs and _is_plain(before := pairs[-1][1]) and self._between(before, key) == ",":
                before.value, before.end_mark = f"{before.value},{key.value}", key.end_mark
            elif len(node.value) == 1:
                pairs.append((key, value))  # such as {name}, of which the file's own reader can say more
            else:
                raise _refusal(f"{key.value} has no value; add one, or put quotes round text that holds a comma", key)
        node.value = pairs

    def construct_sequence(self, node: SequenceNode, deep: bool = False) -> list[Any]:
        """YAML reads `[900, 1,500]` as three numbers."""
        if node.flow_style:
            gaps = [(self._between(*pair), *pair) for pair in pairwise(node.value) if all(map(_is_plain, pair))]
            spaced = any(gap == ", " for gap, _, _ in gaps)
            for gap, before, after in gaps:
                may_be_one = gap == "," and before.value.isdigit() and after.value[0].isdigit()
                if may_be_one and (spaced or re.match(r"0\d", after.value)):
                    problem = f"{before.value},{after.value} could be one number or two"
                    raise _refusal(f"{problem}; write it with no comma, or with a space after the comma", before)
        return super().construct_sequence(node, deep)


for _tag in _TEXT_TAGS:
    _Loader.add_constructor(_tag, _Loader.construct_text)


@dataclass(slots=True)
class _Open:
    """A mapping or a list that has begun, and the counts of what came before it."""

    anchor: str | None
    values: int
    characters: int
    levels: int = 1


def _check_size(text: str, origin: str) -> None:
    """From the parser's events, before anything is built: a few nested aliases can stand for billions of values."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}
    opened = [_Open(None, 0, 0)]
    event: Any
    for event in yaml.parse(text, yaml.CSafeLoader):
        if (tag := getattr(event, "tag", None)) and tag not in _TEXT_TAGS:
            raise _refusal(
                f"{tag.replace(_TAG, '!!')} is read as a tag; put quotes round text that starts with !", event
            )
        levels = 0
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append(_Open(event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            done = opened.pop()
            levels = done.levels
            anchors[done.anchor] = values - done.values, characters - done.characters, levels
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                problem = f"*{event.anchor} refers to no finished &{event.anchor}"
                raise _refusal(f"{problem}; put quotes round text that starts with *", event)
            more_values, more_characters, levels = anchors[event.anchor]
            values, characters = values + more_values, characters + more_characters
        if levels >= opened[-1].levels:
            opened[-1].levels = levels + 1
        if len(opened) - 1 + levels > NESTING.most:
            raise NESTING.passed(f"{origin}, line {event.start_mark.line + 1}")
        if values > YAML_VALUES.most:
            raise YAML_VALUES.passed(origin)
        if characters > YAML_BYTES.most:
            raise YAML_BYTES.passed(f"{origin}, with each alias written out")


def load(text: str, origin: str) -> Any:
    _check_size(text, origin)
    # Nothing here is garbage yet, and searching a large tree for some as it grows would double the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return yaml.load(text, _Loader)
    finally:
        if collecting:
            gc.enable()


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
