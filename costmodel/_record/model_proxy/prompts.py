"""A request as a list of parts, each with a size and a hash, in the order in which a vendor's cache reads them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec

from costmodel._trace.content import ContentBlock, encoded_size, measure
from costmodel._trace.records import Mark, Part, PartKind, PromptChange, Returned, SentPrompt, digest

Fields = dict[str, object]
"""A JSON object whose keys the vendor may add to."""

_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
_NOT_TEXT = {"type", "id", "call_id", "status", "role", "source", "data", "file", "file_data", "input_audio"}
_NOT_TEXT |= {"signature", "encrypted_content", "thoughtSignature", "thought_signature", "inlineData", "inline_data"}
"""The keys of a block that the model does not read as text."""
_IMAGE_TYPES = ("image", "image_url", "input_image", "computer_screenshot")
_SECONDS = {"s": 1, "m": 60, "h": 3600}


class SentResult(NamedTuple):
    call_id: str | None
    """None for what the agent sent outside any result, such as a screenshot in a message of its own."""
    returned: Returned


@dataclass(frozen=True)
class Prompt:
    model: str | None = None
    parts: tuple[Part, ...] = ()
    places: tuple[int, ...] = ()
    """For each part, which of the request's messages holds it, counted from 1. It is 0 outside the messages."""
    marks: tuple[Mark, ...] = ()
    results: Sequence[SentResult] = ()
    """What came after the model's last message."""
    follows: str | None = None
    """The id under which the vendor keeps the history, if the request holds only what is new."""
    purpose: Literal["compaction", "warm_up"] | None = None
    """Why it was sent, if not for a turn of the conversation."""

    def of_kind(self, kind: PartKind) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if part.kind == kind)

    @property
    def history(self) -> tuple[Part, ...]:
        """All that follows the tools and the system prompt."""
        return tuple(part for part in self.parts if part.kind not in ("tools", "system"))

    @property
    def opens(self) -> bool:
        """It holds nothing that the model said."""
        return not any(part.kind in ("output", "result") for part in self.parts)

    def after(self, earlier: "Prompt", answer: Sequence[Part]) -> "Prompt":
        """The whole prompt that the vendor makes of this request, the one that it follows, and that one's answer."""
        tools, system = (self.of_kind(kind) or earlier.of_kind(kind) for kind in ("tools", "system"))
        before, new = (*tools, *system, *earlier.history, *answer), self.history
        head = len(self.parts) - len(new)
        marks = [mark for mark in earlier.marks if mark.parts <= len(before)]
        marks += [Mark(mark.parts - head + len(before), mark.lifetime_s) for mark in self.marks if mark.parts > head]
        places = (0,) * len(before) + self.places[head:]
        return replace(self, parts=before + new, places=places, marks=tuple(marks))

    def since(self, earlier: "Prompt | None") -> SentPrompt:
        kept = _shared(earlier.parts, self.parts) if earlier else 0
        return SentPrompt(kept, self.parts[kept:], self.marks)


def _shared(old: Sequence[Part], new: Sequence[Part]) -> int:
    """How many parts the two start with alike."""
    differing = (place for place, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def first_change(old: Prompt, new: Prompt) -> PromptChange:
    """The first part in which `new` is not `old` with more added."""
    if old.of_kind("tools") != new.of_kind("tools"):
        return PromptChange("tools")
    if old.of_kind("system") != new.of_kind("system"):
        return PromptChange("system")
    kept = _shared(old.parts, new.parts)
    if kept == len(old.parts):
        return PromptChange("nothing")
    return PromptChange("history", new.places[kept] or None if kept < len(new.parts) else max((0, *new.places)) + 1)


class PromptBuilder:
    """Takes a request's pieces in the cache's order, in any vendor's spelling.

    `lifetime` is that of a mark that gives none, such as `30m`.
    """

    def __init__(self, tools: object, lifetime: object = None) -> None:
        self._parts: list[Part] = []
        self._places: list[int] = []
        self._marks: dict[int, Mark] = {}
        self._since_output: list[tuple[str | None, list[ContentBlock]]] = []
        self._place, self._lifetime = 0, lifetime
        if tools:
            # The order of a tool's keys reaches the model, though that of a message's does not.
            defined = msgspec.json.encode([_plain(tool) for tool in objects_in(tools)])
            self._add(Part("tools", digest(defined), len(defined)))
            for tool in objects_in(tools):
                self.mark(tool)

    def next_message(self) -> None:
        self._place += 1

    def content(self, kind: PartKind, content: object) -> None:
        """A text, a block or a list of blocks."""
        for block in _blocks(content):
            if (image := _image_in(block)) is not None:
                self._add(_image_part(image, nested=False))
                sent = ContentBlock(data=image, type="image")
            else:
                sent = ContentBlock(text := _text_in(block))
                if not text and "text" in block:
                    self.mark(block)
                    continue
                read = text.encode()
                same = read if "text" in block else msgspec.json.encode(_plain(block), order="sorted")
                self._add(Part(kind, _hash(kind, same), len(read)))
            self.mark(block)
            if kind == "output":
                self._since_output.clear()
            elif kind == "user":
                self._since_output.append((None, [sent]))

    def result(self, call_id: object, content: object) -> None:
        blocks = _blocks(content)
        images = [_image_in(block) for block in blocks]
        text = "".join(_text_in(block) for block, image in zip(blocks, images, strict=True) if image is None)
        self._add(Part("result", _hash(call_id, read := text.encode()), len(read)))
        sent = [ContentBlock(text)]
        for image in images:
            if image is not None:
                self._add(_image_part(image, nested=True))
                sent.append(ContentBlock(data=image, type="image"))
        for block in blocks:
            self.mark(block)
        self._since_output.append((str(call_id) if call_id else None, sent))

    def mark(self, holder: Fields) -> None:
        """Marks the end of the parts so far, if this block, message or request asks for that."""
        for key in _CACHE_MARKS:
            if isinstance(asked := holder.get(key), dict) and self._parts:
                given = re.fullmatch(r"(\d{1,9})([smh])", str(asked.get("ttl") or self._lifetime))
                lifetime_s = int(given[1]) * _SECONDS[given[2]] if given else None
                self._marks.setdefault(len(self._parts), Mark(len(self._parts), lifetime_s))

    def prompt(self, model: object, follows: object = None) -> Prompt:
        results = [SentResult(call_id, measure(sent, bool(call_id))[0]) for call_id, sent in self._since_output]
        parts, places, marks = tuple(self._parts), tuple(self._places), tuple(self._marks.values())
        return Prompt(str(model) if model else None, parts, places, marks, results, str(follows) if follows else None)

    def _add(self, part: Part) -> None:
        self._parts.append(part)
        self._places.append(self._place)


def objects_in(node: object) -> list[Fields]:
    return [each for each in (node if isinstance(node, list) else [node]) if isinstance(each, dict)]


def _hash(label: object, content: bytes) -> str:
    """In two steps, as joining them would copy what may be megabytes."""
    return digest(f"{label}:{digest(content)}".encode())


def _blocks(content: object) -> list[Fields]:
    each = content if isinstance(content, list) else [content]
    return objects_in([{"text": block} if isinstance(block, str) else block for block in each])


def _plain(block: Fields) -> Fields:
    """Without what the model never sees: empty fields and cache marks."""
    return {key: each for key, each in block.items() if each is not None and key not in _CACHE_MARKS}


def _text_in(block: Fields) -> str:
    if isinstance(text := block.get("text"), str):
        return text
    read = {key: each for key, each in _plain(block).items() if key not in _NOT_TEXT}
    return msgspec.json.encode(read, order="sorted").decode() if read else ""


def _image_in(block: Fields) -> str | None:
    """The image in base64, or its address if the request does not hold it. None if the block is no image."""
    if blobs := [
        each for key in ("inlineData", "inline_data", "fileData", "file_data") for each in objects_in(block.get(key))
    ]:
        holder = blobs[0]
        if not str(holder.get("mimeType") or holder.get("mime_type") or "image").startswith("image"):
            return None
    elif block.get("type") in _IMAGE_TYPES:
        holder = next(iter(objects_in(block.get("source") or block.get("image_url"))), block)
    else:
        return None
    keys = ("data", "url", "image_url", "file_id", "uri", "fileUri", "file_uri")
    image = str(next(filter(None, map(holder.get, keys)), ""))
    # Gemini's clients write base64 in the alphabet for addresses.
    return (image.partition(",")[2] if image.startswith("data:") else image).replace("-", "+").replace("_", "/")


def _image_part(image: str, nested: bool) -> Part:
    return Part("image", digest(image.encode()), size=encoded_size(image), nested=nested)
