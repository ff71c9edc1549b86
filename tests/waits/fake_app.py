"""A clock that only moves when slept on, and an app that is a function of it."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

from costmodel._waits.policies import page_signals
from costmodel._waits.reaction import ProbeTimes, Reaction
from costmodel._waits.signals.in_page import Busy, PageSignal

PIXELS = 64 * 64


class FakeClock:
    def __init__(self):
        self.time = 0.0

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.time += max(0, seconds)


@dataclass
class FakeApp:
    """Times count from the start of the wait. Each change flips pixels of its own."""

    changes: list[tuple[float, int]] = field(default_factory=list)
    ready_s: float | None = None
    window_s: float | None = None
    churn: tuple[float, float, int] | None = None
    probes: ProbeTimes = field(default_factory=ProbeTimes)
    busy: list[tuple[float, float]] = field(default_factory=list)

    def __post_init__(self):
        self.clock, self.warnings = FakeClock(), []
        self.warn, self.desktop = self.warnings.append, None

    async def _look(self, seconds):
        await self.clock.sleep(seconds / 2)
        seen_at = self.clock.now() + 1e-10
        await self.clock.sleep(seconds / 2)
        return seen_at

    def _ticks(self, at):
        return 0 if not self.churn or at < self.churn[0] else int((at - self.churn[0]) // self.churn[1]) + 1

    def signal(self, kind):
        if issubclass(kind, PageSignal):
            return SimpleNamespace(read=self.page, begin=self.page)
        return SimpleNamespace(read=getattr(self, kind.name))

    async def page(self):
        at = await self._look(self.probes.script_s)
        spells = [(start - at, end - at) for start, end in self.busy if start <= at]
        return Busy(0, spells, [], ["request /private"] if spells and spells[-1][1] > 0 else [])

    async def change(self):
        at = await self._look(self.probes.change_s)
        return sum(when <= at for when, _ in self.changes) + self._ticks(at)

    async def windows(self):
        at = await self._look(self.probes.windows_s)
        return frozenset({"main", "dialog"} if self.window_s is not None and self.window_s <= at else {"main"})

    async def screenshots(self):
        at = await self._look(self.probes.frame_s)
        parts = [np.full(pixels, 255 * (when <= at)) for when, pixels in self.changes]
        parts += [np.full(self.churn[2], 20 * self._ticks(at))] if self.churn else []
        return np.concatenate([*parts, np.zeros(PIXELS)])[:PIXELS].reshape(64, 64)

    async def expected(self):
        if self.ready_s is None:
            return None
        holds = self.ready_s <= await self._look(self.probes.tree_s)
        await self.clock.sleep(self.probes.ready_tree_extra_s * holds)
        return holds

    async def survey(self):
        await self.clock.sleep(self.probes.frame_s + self.probes.windows_s)

    def live(self, policy):
        """The wait's duration and outcome. Nothing here really suspends, so one step runs a coroutine."""

        async def run():
            self.clock.time = -100
            baseline = await policy.baseline(self)
            assert abs(self.clock.time + 100 - policy.baseline_s(self.probes)) < 1e-9
            self.clock.time = 0
            return await policy.wait(self, self.clock, baseline)

        try:
            run().send(None)
        except StopIteration as done:
            return self.clock.time, done.value
        raise AssertionError("the wait slept on something other than its clock")

    def reaction(self):
        from_s, every_s, pixels = self.churn or (np.inf, 1, 0)
        return Reaction(
            ready_s=-np.inf if self.ready_s is None else self.ready_s,
            changes_s=tuple(when for when, _ in self.changes),
            repaints=tuple((when, count / PIXELS) for when, count in self.changes),
            window_s=np.inf if self.window_s is None else self.window_s,
            churn_from_s=from_s,
            churn_every_s=every_s,
            churn_share=pixels / PIXELS,
            busy_s={signal.name: tuple(self.busy) for signal in page_signals()},
        )
