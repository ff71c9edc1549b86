"""What every wire format makes of a request and of a response."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from costmodel._models.usage import Usage, extras_of
from costmodel._record.model_proxy.prompts import Prompt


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
    text_bytes: int = 0
    """The size of the output, where a later request may follow it without repeating it."""
    has_output: bool = False
    finished: bool = False
    failed: bool = False
    """The vendor reported an error after the response had begun."""
    running: bool = False
    """The vendor is still at work on it, by the last word that came."""
    background: bool = False
    """It goes on when its connection ends, and a later request fetches it."""
    searches: set[str] = field(default_factory=set)
    """An id or the query of each web search that the vendor ran, for a format whose usage leaves them out."""
    used: dict[str, int] = field(default_factory=dict)
    """The uses of the vendor's other tools, as `Usage.extras` names them."""

    def report(self, usage: Usage | None) -> None:
        self.usage = self.usage.fullest(usage) if self.usage else usage

    def billed(self) -> Usage | None:
        if not (usage := self.usage):
            return None
        extras = extras_of(self.used | dict(usage.extras))
        return replace(usage, web_searches=usage.web_searches or len(self.searches), extras=extras)


class WireFormat(NamedTuple):
    name: str
    path: re.Pattern[str]
    """How a model call's path ends."""
    read_request: Callable[[bytes, str], Prompt]
    """Takes the body and the path."""
    read_event: Callable[[bytes, Answer], None]
    """Adds one event of a stream, or a whole response, to the answer."""
    fetching: re.Pattern[str] | None = None
    """How the path of a request for a background response ends. Its first group is the response's id."""
