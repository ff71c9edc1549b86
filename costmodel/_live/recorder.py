"""Writing one episode's spans and events, on a clock that starts with the episode."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from costmodel._disturbance.checks import Checks
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Event, Kind, Record, Span
from costmodel._waits.clock import Clock


class Recorder:
    def __init__(self, write: Callable[[Record], None], clock: Clock, start: EpisodeStart) -> None:
        self._write, self._clock, self._episode = write, clock, start.episode
        write(replace(start, date=datetime.now(UTC)))
        self.step = 1
        self.last_end_s = 0.0
        self._acts: list[Span] = []
        self._zero_s, self._zero_date_s = clock.now(), time.time()

    def now_s(self) -> float:
        return self.since_start(self._clock.now())

    def since_start(self, clock_s: float) -> float:
        return round(clock_s - self._zero_s, 6)

    @contextmanager
    def span(self, kind: Kind, start_s: float | None = None, **fields: Any) -> Iterator[Span]:
        """Times the block. Call `stop` first to keep the reading of a result out of the span."""
        basis = fields.pop("basis", "measured")
        span = Span(self._episode, self.step, kind, self.now_s() if start_s is None else start_s, -1, basis, **fields)
        try:
            yield span
        except BaseException:
            span.outcome = span.outcome or "failed"
            raise
        finally:
            self.stop(span)
            self._write(span)
            if kind == "act":
                self._acts.append(span)

    def stop(self, span: Span) -> None:
        if span.duration_s < 0:
            self.last_end_s = self.now_s()
            span.duration_s = round(self.last_end_s - span.start_s, 6)

    def event(self, name: str, at_s: float, step: int | None = None, **detail: Any) -> None:
        self._write(Event(self._episode, self.step if step is None else step, name, round(at_s, 6), detail))

    def app_ready(self, acted_date_s: float, ready_date_s: float) -> None:
        """Notes an entry of the app's own log under the step whose act caused it."""
        # A page's clock counts whole milliseconds, so it can read just before the act began.
        acted_s = acted_date_s - self._zero_date_s + 0.002
        if causes := [act for act in self._acts if act.start_s <= acted_s]:
            self.event("app_ready", ready_date_s - self._zero_date_s, causes[-1].step)

    def end(self, cause: str | None, step: int | None, checks: Checks) -> EpisodeEnd:
        for event in checks.events(self._episode, self._acts, self._zero_s, self.last_end_s):
            self._write(event)
        end = EpisodeEnd(self._episode, self.last_end_s, cause is not None, cause, step)
        self._write(end)
        return end
