"""Reading an exchange as a model call. What cannot be read is left unknown, and the call keeps its time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from http import HTTPStatus

import httpx2
from msgspec.structs import replace

from costmodel._models.rates import Modifiers
from costmodel._models.usage import Usage
from costmodel._record.model_proxy.exchanges import Exchange
from costmodel._record.model_proxy.prompts import Prompt
from costmodel._record.model_proxy.upstreams import sold_as
from costmodel._record.model_proxy.wires.base import Answer, WireFormat

_UNREADABLE = (ValueError, RecursionError, httpx2.DecodingError)


@dataclass
class ModelCall:
    wire: WireFormat
    host: str
    start_s: float
    end_s: float
    prompt: Prompt | None
    """None if the request could not be read."""
    answer: Answer
    first_token_s: float | None = None
    failure: str | None = None
    """`rate_limited`, `failed`, `unreachable`, `cut_off` or `cancelled`."""
    understood: bool = True
    began: bool = True
    """False if the upstream closed the connection with no word of an answer, as it does one that is idle."""

    @property
    def model(self) -> str | None:
        return self.answer.model or (self.prompt.model if self.prompt else None)

    @property
    def purpose(self) -> str | None:
        return self.prompt.purpose if self.prompt else None

    def usage(self) -> Usage | None:
        """With the provider and the region that the host's name shows, where the response does not say."""
        usage, sold = self.answer.billed(), sold_as(self.host)
        if not (usage and sold):
            return usage
        own = usage.modifiers or Modifiers()
        return replace(usage, modifiers=replace(own, region=own.region or sold.region, provider=sold.provider))


def read_prompt(exchange: Exchange, wire: WireFormat) -> Prompt:
    """Also lets the request's bytes go."""
    body, exchange.request.pieces = exchange.request.whole(), []
    return wire.read_request(body, exchange.path)


def read_call(exchange: Exchange, wire: WireFormat) -> ModelCall:
    call = ModelCall(wire, exchange.host, exchange.start_s, exchange.end_s, None, Answer())
    try:
        call.prompt = exchange.prompt.result() if exchange.prompt else read_prompt(exchange, wire)
    except _UNREADABLE:
        call.understood = False
    _read_outcome(exchange, call)
    return call


def read_fetch(exchange: Exchange, call: ModelCall) -> None:
    """Adds a later request's answer to a call that ran in the background. One that failed tells nothing of the call."""
    if exchange.status == HTTPStatus.OK:
        call.failure, call.answer.finished = None, False
        _read_outcome(exchange, call)


def reports_usage(exchange: Exchange) -> bool:
    """Whether a response of an unknown format says that it used tokens."""
    try:
        return re.search(rb'"usage(_?[mM]etadata)?":\s*\{', exchange.response.whole()) is not None
    except _UNREADABLE:
        return False


def _read_outcome(exchange: Exchange, call: ModelCall) -> None:
    call.end_s = exchange.end_s
    if exchange.status is None:
        call.failure, call.began = exchange.broken, exchange.broken == "cancelled"
    elif exchange.status >= HTTPStatus.MULTIPLE_CHOICES:
        call.failure = "rate_limited" if exchange.status == HTTPStatus.TOO_MANY_REQUESTS else "failed"
    else:
        read_all = _read_response(exchange, call)
        call.understood &= read_all or bool(exchange.broken)
        # A client may hang up as soon as it has the last event, and a server may end a stream early but tidily.
        if call.answer.failed:
            call.failure = "failed"
        elif not (call.answer.finished and (exchange.streamed or read_all)):
            call.failure = exchange.broken or ("cut_off" if exchange.streamed and read_all else None)
        if not call.failure and exchange.response.pieces:
            call.end_s = exchange.response.pieces[-1][0]  # the agent need not wait for the stream to be closed
        call.answer.background |= call.answer.running and not exchange.streamed


def _events(exchange: Exchange) -> Iterable[tuple[float | None, bytes]]:
    if exchange.over_socket:
        return exchange.response.pieces
    if not exchange.streamed and (whole := exchange.response.whole()).startswith((b"data:", b"event:")):
        exchange.streamed = True  # some servers give a stream no type
    return exchange.response.events() if exchange.streamed else [(None, whole)]


def _read_response(exchange: Exchange, call: ModelCall) -> bool:
    """Gives whether all of it could be read. Only a stream shows when its first token came."""
    read_all = True
    try:
        for at_s, data in _events(exchange):
            try:
                call.wire.read_event(data, call.answer)
            except _UNREADABLE:
                read_all = False
            if at_s and call.answer.has_output and call.first_token_s is None:
                call.first_token_s = round(at_s - call.start_s, 6)
    except _UNREADABLE:
        return False
    call.answer.finished |= read_all and not exchange.streamed
    return read_all
