"""The wire formats that the proxy understands."""

from costmodel._record.model_proxy.wires import anthropic_messages, gemini, openai_chat, openai_responses
from costmodel._record.model_proxy.wires.base import WireFormat

FORMATS = (anthropic_messages.FORMAT, openai_chat.FORMAT, openai_responses.FORMAT, gemini.FORMAT)


def format_of(path: str) -> WireFormat | None:
    return next((each for each in FORMATS if each.path.search(path)), None)
