"""What every wire format makes of a request and of a response."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from costmodel._models.usage import Usage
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
