"""Reading an exchange as a model call. What cannot be read is left unknown, and the call keeps its time."""

from dataclasses import dataclass
from http import HTTPStatus

import httpx2

from costmodel._live.model_proxy.exchange import Exchange
from costmodel._live.model_proxy.wires.base import Answer, Prompt, WireFormat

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
