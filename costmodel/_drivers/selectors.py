"""Picking one value out of a driver's answer."""

import re
from functools import cached_property
from typing import Annotated, Any, Self

import msgspec
from pydantic import AfterValidator, model_validator

from costmodel._drivers.templates import as_text
from costmodel._inputs.model import Model


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"give a regular expression ({error})") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class Content:
    """An answer's text and its data, whichever transport brought it."""

    def __init__(self, text: str, structured: object = None) -> None:
        self.text = text
        # Some servers wrap a plain answer as {"result": TEXT}, which adds nothing to the text.
        self.structured = None if structured == {"result": text} else structured

    @cached_property
    def data(self) -> Any:
        """The structured content, or else the JSON that the text is or has in a fenced block."""
        if self.structured is not None:
            return self.structured
        try:
            return msgspec.json.decode(fenced(self.text, "json"))
        except (ValueError, RecursionError):
            return None


def fenced(text: str, language: str) -> str:
    """The first Markdown block in that language, or the whole text if it has none."""
    block = re.search(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return block[1] if block else text


def at_path(node: Any, path: str) -> Any:
    """A path is keys and list positions joined by dots, such as `windows.0.id`. `.` is the whole."""
    for key in filter(None, path.split(".")):
        if isinstance(node, list) and re.fullmatch(r"-?[0-9]+", key) and -len(node) <= int(key) < len(node):
            node = node[int(key)]
        else:
            node = node.get(key) if isinstance(node, dict) else None
    return node


class Selector(Model):
    path: str | None = None
    pattern: Pattern | None = None
    """Searched for in the value at `path`, or else in the text. Gives its first group, if it has one."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"path": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _has_a_path_or_a_pattern(self) -> Self:
        if self.path is None and self.pattern is None:
            raise ValueError("give a path, a pattern or both")
        return self

    def find(self, content: Content) -> Any:
        """None if it is not there."""
        value = content.text if self.path is None else at_path(content.data, self.path)
        if value is None or self.pattern is None:
            return value
        match = re.search(self.pattern, as_text(value), re.MULTILINE)
        return match and match[min(1, match.re.groups)]

    def holds(self, content: Content) -> bool:
        found = self.find(content)
        return found is not None and found is not False
