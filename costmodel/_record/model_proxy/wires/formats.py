"""The wire formats that the proxy understands."""

from costmodel._record.model_proxy.wires import (
    anthropic_messages,
    gemini,
    gemini_interactions,
    openai_chat,
    openai_responses,
)
from costmodel._record.model_proxy.wires.base import WireFormat

FORMATS = (
    anthropic_messages.FORMAT,
    openai_chat.FORMAT,
    openai_responses.FORMAT,
    gemini.FORMAT,
    gemini_interactions.FORMAT,
)


def format_of(path: str) -> WireFormat | None:
    return next((each for each in FORMATS if each.path.search(path)), None)


def fetched_by(path: str) -> str | None:
    """The id of the background response that a request with this path asks for, or cancels."""
    return next((found[1] for each in FORMATS if each.fetching and (found := each.fetching.search(path))), None)
