"""Turning exchanges into a run file. It runs on a thread of its own, so that no request waits for it."""

import re
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus

from msgspec.structs import replace

from costmodel._disturbance.monitor import Checks
from costmodel._models.rates import Rates
from costmodel._models.usage import Usage
from costmodel._record.joining import Inbox
from costmodel._record.model_proxy.calls import ModelCall, read_call, read_fetch, reports_usage
from costmodel._record.model_proxy.exchanges import Exchange, SocketCalls
from costmodel._record.model_proxy.timeline import AgentTimeline
from costmodel._record.model_proxy.wires.formats import FORMATS, fetched_by, format_of
from costmodel._record.outputs import Warnings
from costmodel._replay.recorder import Recorder
from costmodel._show.words import counted
from costmodel._trace.pricing import PriceBook
from costmodel._trace.records import EpisodeStart, Record, Span, Variant
from costmodel._trace.run_file import RunWriter
from costmodel._waits.clock import RealClock

_LIMITS = [
    "A tool's time is inferred from the gap before the next model call, shared evenly among the tools in it, unless "
    "costmodel record or api.settled measured it.",
    "The agent's own start and exit are other time.",
]
_SENDERS_S = 0.1
"""How long after a call began the spans that led up to it may still be on their way."""
_BILLED_PATH = re.compile(
    r"/(embeddings|completions|images/\w+|audio/\w+|videos|batches|cachedContents|realtime)/?$|"
    r":(\w*[eE]mbedContents?|predict\w*|batchGenerateContent)$|BidiGenerateContent|/(invoke[\w-]*|converse[\w-]*)$"
)
"""Of requests that cost money, though they are no call of a known format and may report no usage."""
_NOTES = {
    "unknown": "passed on and billed by the vendor, but in no figure, as the formats known are "
    + ", ".join(each.name for each in FORMATS),
    "not fetched": "left running in the background and never fetched, so the tokens and the cost are too low",
    "unread": "timed, but not wholly understood, so tools or tokens may be missing",
    "no usage": "reported no usage, so the tokens and the cost are too low; a chat completions stream reports it only "
    'when asked with stream_options={"include_usage": True}',
    "part billed": "ended early, so the vendor may bill more than was reported",
}


@dataclass(frozen=True)
class GivenPrices:
    """What `--model` and `--set` ask for. With no rates, each call is priced as the model that answered it."""

    rates: Rates | None = None
    settings: Mapping[str, object] = field(default_factory=dict)


class AgentRun:
    """The run file, over all episodes."""

    def __init__(self, writer: RunWriter, prices: GivenPrices, inbox: Inbox, warnings: Warnings) -> None:
        self.prices, self.inbox, self.warnings, self._writer = prices, inbox, warnings, writer
        self.variant = Variant(
            "agent",
            rates=prices.rates,
            tokens_basis="reported",
            settings=dict(prices.settings),
            limits=_LIMITS,
            origin="agent recording",
        )
        self.calls = 0

    def name_model(self) -> None:
        """The variant is written again once its main model is known. A reader keeps the later record."""
        tokens = Counter[str | None]()
        for episode in self._writer.trace.episodes.values():
            for span in episode.spans:
                tokens[span.model] += round(span.tokens.total) if span.tokens else 0
        model = max(filter(None, tokens), key=lambda each: tokens[each], default=None)
        if model != self.variant.model:
            self.variant = replace(self.variant, model=model)
            self.write(self.variant)

    @property
    def started(self) -> bool:
        return bool(self._writer.trace.episodes)

    def write(self, record: Record) -> None:
        with self.warnings.guard("recording"):
            self._writer.add(record)


class EpisodeBook:
    """One run of the agent's command. It writes nothing until it has something to record."""

    def __init__(self, run: AgentRun, number: int) -> None:
        self._run, self._number, self._zero_s = run, number, time.perf_counter()
        self._book, self._counts = PriceBook(), Counter[str]()
        self._problems: dict[str, None] = {}
        self._faults_before, self._hides_calls = run.warnings.faults, False
        self._background: dict[str, ModelCall] = {}
        """The calls that the vendor is still at work on, by their ids."""
        self._unread_sockets: set[SocketCalls] = set()
        self._own_bills: list[tuple[float | None, int]] = []
        """What each response said that it cost, and its searches."""

    @cached_property
    def _recorder(self) -> Recorder:
        if not self._run.started:
            self._run.write(self._run.variant)
        start = EpisodeStart(
            self._number, self._run.variant.name, self._number, unknown=("stale_looks", "forced_looks")
        )
        return Recorder(self._run.write, RealClock(), start, self._zero_s)

    @cached_property
    def _timeline(self) -> AgentTimeline:
        return AgentTimeline(self._recorder, self._bill)

    def add_problem(self, text: str, hides_calls: bool) -> None:
        self._problems[text] = None
        self._hides_calls |= hides_calls
        self._run.warnings.warn(text)

    def add(self, exchange: Exchange) -> None:
        with self._run.warnings.guard("recording"):
            if exchange.method == "POST" and (wire := format_of(exchange.path)):
                time.sleep(max(0, exchange.start_s + _SENDERS_S - time.perf_counter()))
                made = read_call(exchange, wire)
                self._run.calls += made.purpose != "warm_up"
                self._take(made)
            elif call := self._background.pop(fetched_by(exchange.path) or "", None):
                read_fetch(exchange, call)
                self._take(call)
            elif exchange.method == "POST" and exchange.status == HTTPStatus.OK and not fetched_by(exchange.path):
                self._counts["unknown"] += bool(_BILLED_PATH.search(exchange.path)) or reports_usage(exchange)

    def add_from_socket(self, calls: SocketCalls, happened: str, piece: bytes, at_s: float) -> None:
        if calls in self._unread_sockets:
            return
        self._unread_sockets.add(calls)  # until the piece has been read, as nothing after a bad frame can be
        if not format_of(calls.opening.path):
            self._counts["unknown"] += bool(_BILLED_PATH.search(calls.opening.path))
            return
        with self._run.warnings.guard("recording"):
            if happened == "sent":
                calls.sent(piece, at_s)
            else:
                for exchange in calls.received(piece, at_s) if happened == "received" else calls.closed(happened, at_s):
                    self.add(exchange)
            self._unread_sockets.remove(calls)

    def _take(self, call: ModelCall) -> None:
        answer = call.answer
        if answer.id and answer.background and answer.running and not answer.failed:
            self._background[answer.id] = call
            return
        self._counts["no usage"] += not (call.failure or answer.usage or call.purpose == "warm_up")
        self._counts["part billed"] += call.failure in ("cut_off", "cancelled") and call.began
        self._place(call)

    def _place(self, call: ModelCall) -> None:
        self._counts["unread"] += not call.understood
        self._timeline.measured += self._run.inbox.take()
        self._timeline.add(call)

    def _bill(self, call: Span, usage: Usage) -> list[Span]:
        if self._run.prices.rates:
            usage = replace(usage, modifiers=None, reported_usd=None)
        self._own_bills.append((usage.reported_usd, usage.web_searches))
        spans = self._book.bill(call, usage, time.time() - time.perf_counter() + call.start_s)
        return [replace(span, rates=None) for span in spans] if self._run.prices.rates else spans

    def end(self, end_s: float, cause: str | None) -> None:
        run, counts = self._run, self._counts
        with run.warnings.guard("recording"):
            for call in self._background.values():
                counts["not fetched"] += 1
                self._place(call)
        measured = run.inbox.take()
        notes = [*self._problems, *([] if run.prices.rates else self._book.warnings())]
        notes += [
            f"{counted(counts[key], 'request' if key == 'unknown' else 'model call')}: {text}"
            for key, text in _NOTES.items()
            if counts[key]
        ]
        if damaged := run.inbox.damaged:
            notes.append(f"{counted(damaged, 'span')} from other processes could not be read")
            run.inbox.damaged = 0
        if faults := run.warnings.faults - self._faults_before:
            notes.append(f"recording failed {counted(faults, 'time')}, so figures may be incomplete")
        for text in notes:
            run.warnings.warn(text)
        if not (run.started or measured):
            return
        with run.warnings.guard("recording"):
            self._timeline.measured += measured
            self._timeline.end(end_s)
        recorder = self._recorder
        recorder.last_end_s = max(recorder.last_end_s, recorder.since_start(end_s))
        for text in notes:
            recorder.event("warning", recorder.last_end_s, text=text)
        if self._hides_calls or counts["unknown"] or faults:
            recorder.event("incomplete", recorder.last_end_s)
        if self._own_bills and all(usd is not None for usd, _ in self._own_bills):
            usd, searches = map(sum, zip(*self._own_bills, strict=True))
            recorder.event("reported_cost", recorder.last_end_s, usd=usd, web_searches=searches)
        run.name_model()
        recorder.end(cause, None, Checks(cause is None, {"the agent's tools": None}))
