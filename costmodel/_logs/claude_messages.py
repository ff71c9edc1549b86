"""The messages of Anthropic's API, as both of Claude Code's formats hold them."""

from msgspec import Raw, Struct

from costmodel._trace.content import Content
from costmodel._trace.records import Count, Tokens, keyword

SYNTHETIC = "<synthetic>"
"""The model of a message that Claude Code made up itself, such as an error."""
FAST = "call(s) in fast mode are priced at the standard rates, which are lower"
_NOTHING = Raw()


class _Written(Struct, gc=False):
    ephemeral_5m_input_tokens: Count | None = 0
    ephemeral_1h_input_tokens: Count | None = 0


class MessageUsage(Struct, gc=False):
    input_tokens: Count | None = None
    """Excludes the cache."""
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    output_tokens: Count | None = None
    cache_creation: _Written | None = None
    speed: str | None = None

    def __bool__(self) -> bool:
        """Without either count the tokens are unknown, which is not none."""
        return self.input_tokens is not None or self.output_tokens is not None

    @property
    def is_fast(self) -> bool:
        return self.speed is not None and keyword(self.speed) == "fast"

    def tokens(self) -> Tokens:
        short, long = self.cache_creation_input_tokens or 0, 0
        if split := self.cache_creation:
            long = split.ephemeral_1h_input_tokens or 0
            short = max(short - long, split.ephemeral_5m_input_tokens or 0)
        return Tokens(self.input_tokens or 0, short, long, self.cache_read_input_tokens or 0, self.output_tokens or 0)


def fullest(known: Tokens | None, usage: MessageUsage) -> Tokens:
    """Each line of a response repeats its usage, and the early ones have only part of the output."""
    new = usage.tokens()
    if known is None or known == new:
        return new
    long = max(known.cache_write_1h, new.cache_write_1h)
    written = max(known.cache_write + known.cache_write_1h, new.cache_write + new.cache_write_1h)
    read, output = max(known.cache_read, new.cache_read), max(known.output, new.output)
    return Tokens(max(known.input, new.input), written - long, long, read, output)


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = _NOTHING
    text: Raw = _NOTHING
    thinking: Raw = _NOTHING
    tool_use_id: str = ""
    content: "Content | _Opaque" = None
    is_error: bool | None = None

    def result(self) -> Content:
        return None if isinstance(self.content, _Opaque) else self.content


class _Opaque(Struct, gc=False):
    """The result of a tool that ran on the vendor's side."""


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: MessageUsage | None = None
