"""What every wire format makes of a request and of a response."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from costmodel._models.usage import Usage
from costmodel._trace.content import ContentBlock, measure
from costmodel._trace.records import Returned, digest

Fields = dict[str, object]
"""A JSON object whose keys the vendor may add to."""


class SentResult(NamedTuple):
    call_id: str | None
    """None for what the agent sent outside any result, such as a screenshot in a message of its own."""
    returned: Returned


@dataclass(frozen=True)
class Prompt:
    """A request as hashes, in the order in which a cache reads its parts."""

    model: str | None = None
    tools: str | None = None
    system: str | None = None
    messages: tuple[str, ...] = ()
    opens: bool = True
    """It holds nothing that the model said."""
    results: Sequence[SentResult] = ()
    """What came after the model's last message."""
    system_messages: int = 0
    """How many of the request's messages were its system prompt."""
    follows: str | None = None
    """The id under which the vendor keeps the history, if the request holds only what is new."""


@dataclass
class AskedTool:
    call_id: str
    name: str
    arguments: str = ""


@dataclass
class Answer:
    """A response, as far as it has been read."""

    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    tools: dict[int, AskedTool] = field(default_factory=dict)
    has_output: bool = False
    finished: bool = False
    failed: bool = False
    """The vendor reported an error after the response had begun."""

    def report(self, usage: Usage | None) -> None:
        self.usage = self.usage.fullest(usage) if self.usage else usage


class WireFormat(NamedTuple):
    name: str
    path: re.Pattern[str]
    """How a model call's path ends."""
    read_request: Callable[[bytes, str], Prompt]
    """Takes the body and the path."""
    read_event: Callable[[bytes, Answer], None]
    """Adds one event of a stream, or a whole response, to the answer."""


def hash_of(part: object, ordered: bool = False) -> str | None:
    """None for a part that is empty. The order of a tool's keys reaches the model; that of a message's does not."""
    return digest(msgspec.json.encode(_plain(part), order=None if ordered else "sorted")) if part else None


def _plain(node: object) -> object:
    """Without what the model never sees: empty fields, cache marks, and the wrapping of a lone text."""
    if isinstance(node, dict):
        kept = {key: _plain(each) for key, each in node.items() if each is not None and key not in _CACHE_MARKS}
        return kept["text"] if kept.keys() == {"type", "text"} else kept
    if isinstance(node, list):
        items = [_plain(each) for each in node]
        return items[0] if len(items) == 1 and isinstance(items[0], str) else items
    return node


_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")


def hashes_of(messages: Sequence[Fields]) -> tuple[str, ...]:
    return tuple(hash_of(message) or "" for message in messages)


def since_answer(messages: Sequence[Fields], is_answer: Callable[[Fields], bool]) -> Sequence[Fields]:
    """The messages after the last one of the model's."""
    last = max((place for place, message in enumerate(messages) if is_answer(message)), default=-1)
    return messages[last + 1 :]


def objects_in(node: object) -> list[Fields]:
    return [each for each in (node if isinstance(node, list) else [node]) if isinstance(each, dict)]


def result_of(call_id: object, content: object) -> SentResult:
    """Sizes a text, or blocks of text and images in any vendor's spelling."""
    blocks = [ContentBlock(content)] if isinstance(content, str) else [_block(each) for each in objects_in(content)]
    return SentResult(str(call_id) if call_id else None, measure(blocks, is_look=True)[0])


def _block(fields: Fields) -> ContentBlock:
    for key in ("source", "image_url", "inlineData", "inline_data"):
        if image := fields.get(key):
            encoded = image.get("data") or image.get("url") if isinstance(image, dict) else image
            # Gemini's clients write base64 in the alphabet for addresses.
            data = str(encoded).rpartition("base64,")[2].replace("-", "+").replace("_", "/")
            return ContentBlock(data=data, type="image")
    return ContentBlock(str(fields.get("text") or ""))
