"""Writing one episode's spans and events, on a clock that starts with the episode."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TypedDict, Unpack

import numpy as np
from msgspec.structs import replace

from costmodel._disturbance.monitor import Checks
from costmodel._models.context import Context
from costmodel._models.rates import Rates
from costmodel._replay.settings import Settings
from costmodel._scenario.model_inputs import Billing
from costmodel._trace.records import Basis, EpisodeEnd, EpisodeStart, Event, Kind, Record, Returned, Span, Tokens
from costmodel._waits.clock import Clock

# The tokens of a live episode's model calls, estimated from the sizes of what the driver returned.


class Meter:
    def __init__(self, settings: Settings, billing: Billing, tool_bytes: int) -> None:
        self._model = model = settings.model
        self._images = billing.images
        tool_tokens = round(tool_bytes / model.bytes_per_token) * settings.driver.tools_in_prefix
        self._context = Context(1, billing.caching, model.prefix_tokens + tool_tokens, model.prefix_cached)

    def receive(self, returned: Returned) -> None:
        self._context.add(round(returned.text_bytes / self._model.bytes_per_token))
        for size in returned.images:
            self._context.add(0, self._images.count(*size))

    def call(self, start_s: float) -> Tokens:
        buckets = self._context.call(start_s, self._model.output_tokens)
        return Tokens(*(round(float(np.sum(bucket))) for bucket in buckets))

    def unseen_call(self) -> None:
        """It is not billed, but its output is in the context."""
        self._context.add(self._model.output_tokens)


class SpanFields(TypedDict, total=False):
    outcome: str | None
    purpose: str | None
    model: str | None
    tool: str | None
    agent: str | None
    tokens: Tokens | None
    returned: Returned | None
    rates: Rates | None
    batch: int
    first_token_s: float | None


class Recorder:
    """The one writer of live spans. A replay times its own work with `span`; a proxy reports others' with `add`.

    The episode starts now, or at `zero_s` on the clock.
    """

    def __init__(
        self, write: Callable[[Record], None], clock: Clock, start: EpisodeStart, zero_s: float | None = None
    ) -> None:
        self._write, self._clock, self._episode = write, clock, start.episode
        ago_s = 0.0 if zero_s is None else clock.now() - zero_s
        write(replace(start, date=datetime.fromtimestamp(time.time() - ago_s, UTC)))
        self.zero_s = clock.now() if zero_s is None else zero_s
        self._zero_date_s = time.time() - self.now_s()
        self.step = 1
        self.last_end_s = 0.0
        self._acts: list[Span] = []

    def now_s(self) -> float:
        return self.since_start(self._clock.now())

    def since_start(self, clock_s: float) -> float:
        return round(clock_s - self.zero_s, 6)

    def of_date(self, date_s: float) -> float:
        """The episode's time for seconds since 1970, which is how apps and pages tell it."""
        return round(date_s - self._zero_date_s, 6)

    @contextmanager
    def span(
        self, kind: Kind, start_s: float | None = None, basis: Basis = "measured", **fields: Unpack[SpanFields]
    ) -> Iterator[Span]:
        """Times the block. Call `stop` first to keep the reading of a result out of the span."""
        span = Span(self._episode, self.step, kind, self.now_s() if start_s is None else start_s, -1, basis, **fields)
        try:
            yield span
        except BaseException:
            span.outcome = span.outcome or "failed"
            raise
        finally:
            self.stop(span)
            self._keep(span)

    def stop(self, span: Span) -> None:
        if span.duration_s < 0:
            self.last_end_s = self.now_s()
            span.duration_s = round(self.last_end_s - span.start_s, 6)

    def add(
        self,
        kind: Kind,
        step: int,
        start_s: float,
        end_s: float,
        basis: Basis = "measured",
        **fields: Unpack[SpanFields],
    ) -> None:
        """A span that is over. Its times are the clock's."""
        self.add_span(Span(0, step, kind, start_s, end_s - start_s, basis, **fields))

    def add_span(self, span: Span) -> None:
        """As `add`, for a span that was made elsewhere."""
        start_s, end_s = self.since_start(span.start_s), self.since_start(span.end_s)
        self.last_end_s = max(self.last_end_s, end_s)
        self._keep(replace(span, episode=self._episode, start_s=start_s, duration_s=round(end_s - start_s, 6)))

    def _keep(self, span: Span) -> None:
        self._write(span)
        if span.kind == "act":
            self._acts.append(span)

    def event(self, name: str, at_s: float, step: int | None = None, **detail: object) -> None:
        self._write(Event(self._episode, self.step if step is None else step, name, round(at_s, 6), detail))

    def app_ready(self, acted_date_s: float, ready_date_s: float) -> None:
        """Notes an entry of the app's own log under the step whose act caused it."""
        # A page's clock counts whole milliseconds, so it can read just before the act began.
        if causes := [act for act in self._acts if act.start_s <= self.of_date(acted_date_s) + 0.002]:
            self.event("app_ready", self.of_date(ready_date_s), causes[-1].step)

    def end(self, cause: str | None, step: int | None, checks: Checks) -> EpisodeEnd:
        for event in checks.events(self._episode, self._acts, self.zero_s, self.last_end_s):
            self._write(event)
        end = EpisodeEnd(self._episode, self.last_end_s, cause is not None, cause, step)
        self._write(end)
        return end
