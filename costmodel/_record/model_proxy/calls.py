"""Reading an exchange as a model call. What cannot be read is left unknown, and the call keeps its time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus

import httpx2

from costmodel._record.model_proxy.prompts import Prompt
from costmodel._record.model_proxy.wires.base import Answer, WireFormat

# One request and its response, as they crossed the proxy. Times are `perf_counter`'s.


@dataclass
class Body:
    """The bytes as they were sent, and when each piece arrived."""

    encoding: str = ""
    pieces: list[tuple[float, bytes]] = field(default_factory=list)

    def decoded(self) -> Iterator[tuple[float, bytes]]:
        """Decompressed, each part with the time at which it could first be read."""
        arrived_s = 0.0

        def arriving() -> Iterator[bytes]:
            nonlocal arrived_s
            for arrived_s, piece in self.pieces:  # noqa: B007
                yield piece

        for part in httpx2.Response(200, headers={"content-encoding": self.encoding}, content=arriving()).iter_bytes():
            yield arrived_s, part

    def whole(self) -> bytes:
        return b"".join(part for _, part in self.decoded())

    def events(self) -> Iterator[tuple[float, bytes]]:
        """The data of each server-sent event, with the time at which it was complete."""
        at_s, rest, data = 0.0, b"", list[bytes]()
        for at_s, part in self.decoded():
            *lines, rest = (rest + part).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data.append(line[5:].strip())
                elif data and not line.strip():
                    yield at_s, b"\n".join(data)
                    data = []
        if data:
            yield at_s, b"\n".join(data)


@dataclass
class Exchange:
    path: str
    """Without the query, which may hold a key."""
    start_s: float
    kept: bool
    """Whether it is a model call, so that its bodies are kept to be read."""
    request: Body
    response: Body = field(default_factory=Body)
    end_s: float = 0.0
    status: int | None = None
    streamed: bool = False
    broken: str | None = None
    """`cancelled` by the agent, `cut_off` by the upstream, or `unreachable`."""
    problem: str | None = None
    """What to tell the user, if the upstream could not be reached."""


_UNREADABLE = (ValueError, RecursionError, httpx2.DecodingError)


@dataclass
class ModelCall:
    start_s: float
    end_s: float
    prompt: Prompt | None
    """None if the request could not be read."""
    answer: Answer
    first_token_s: float | None = None
    failure: str | None = None
    """`rate_limited`, `failed`, `unreachable`, `cut_off` or `cancelled`."""
    understood: bool = True

    @property
    def model(self) -> str | None:
        return self.answer.model or (self.prompt.model if self.prompt else None)


def read_call(exchange: Exchange, wire: WireFormat) -> ModelCall:
    call = ModelCall(exchange.start_s, exchange.end_s, None, Answer())
    try:
        call.prompt = wire.read_request(exchange.request.whole(), exchange.path)
    except _UNREADABLE:
        call.understood = False
    if exchange.status is None:
        call.failure = exchange.broken
    elif exchange.status >= HTTPStatus.MULTIPLE_CHOICES:
        call.failure = "rate_limited" if exchange.status == HTTPStatus.TOO_MANY_REQUESTS else "failed"
    else:
        read_all = _read_response(exchange, wire, call)
        call.understood &= read_all or bool(exchange.broken)
        # A client may hang up as soon as it has the last event, and a server may end a stream early but tidily.
        if call.answer.failed:
            call.failure = "failed"
        elif not (call.answer.finished and (exchange.streamed or read_all)):
            call.failure = exchange.broken or ("cut_off" if exchange.streamed and read_all else None)
        if not call.failure and exchange.response.pieces:
            call.end_s = exchange.response.pieces[-1][0]  # the agent need not wait for the stream to be closed
    return call


def _read_response(exchange: Exchange, wire: WireFormat, call: ModelCall) -> bool:
    """Gives whether all of it could be read. Only a stream shows when its first token came."""
    read_all = True
    try:
        for at_s, data in exchange.response.events() if exchange.streamed else [(None, exchange.response.whole())]:
            try:
                wire.read_event(data, call.answer)
            except _UNREADABLE:
                read_all = False
            if at_s and call.answer.has_output and call.first_token_s is None:
                call.first_token_s = round(at_s - call.start_s, 6)
    except _UNREADABLE:
        return False
    call.answer.finished |= read_all and not exchange.streamed
    return read_all
