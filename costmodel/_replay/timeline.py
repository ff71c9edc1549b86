"""The screen of an `until` run, which notes every change of the tree, the pixels and the windows.
In a web page it also notes when each of the page's own signals was busy.

A change is only known to lie between two looks, so its event has both: `after_s` and `at_s`.
"""

import statistics
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, TypeVar

from costmodel._drivers.base import Observation, Session
from costmodel._drivers.driver_file import DriverSpec
from costmodel._inputs.errors import Refused
from costmodel._replay.recorder import Recorder
from costmodel._replay.screen import LiveScreen
from costmodel._waits.clock import Clock
from costmodel._waits.policies import page_signals
from costmodel._waits.signals.in_page import PageSignal, read_together
from costmodel._waits.signals.pixels import Repaints, as_frame, changed_share

_T = TypeVar("_T")
_REST_S = 0.02
_LEAST_PROBE_S = 0.08
_TREE_EVERY_S = 0.25
"""Once the app is ready the tree is read seldom: it is the slowest probe, and would blur the others."""
_AT_WORK_S = 0.15
"""A wait takes no screenshot this soon after a change event, as that would slow the very reaction that is timed."""


def recorded_signals(spec: DriverSpec) -> list[type[PageSignal]]:
    """All that the driver can read, so that any wait can be predicted."""
    return page_signals() if spec.can("evaluate") else []


class _Look(NamedTuple):
    at_s: float
    seen: Any


class Timeline(LiveScreen):
    def __init__(self, session: Session, spec: DriverSpec, recorder: Recorder, clock: Clock) -> None:
        super().__init__(session, spec)
        self._recorder, self._clock = recorder, clock
        self._step = 0
        self._repaints = Repaints()
        self._image: bytes | None = None
        self._last: dict[str, _Look] = {}
        self._probe_s: dict[str, list[float]] = defaultdict(list)
        self._recent_s: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=15))
        self._events_noted = len(session.change_times_s)
        self._unready_at_s: float | None = None
        self._page_signals = recorded_signals(spec)

    def begin_step(self, step: int) -> None:
        """Called just before an act. Later changes are put down to it."""
        self.end_step()
        self._step, self._unready_at_s = step, self._recorder.now_s() if self.expect else None

    def end_step(self) -> None:
        self._note_events()
        if self._step:
            probes = {f"{name}_s": round(statistics.mean(times), 6) for name, times in self._probe_s.items()}
            self._recorder.event("watched", self._recorder.now_s(), self._step, **probes)
        self._probe_s.clear()

    async def _probe(self, name: str, read: Callable[[], Awaitable[_T]]) -> tuple[float, _T]:
        """Also gives when it saw what it saw: half-way through a probe of the usual length, as a slow one is
        slow because of what it has already found."""
        start_s = self._recorder.now_s()
        result = await read()
        end_s = self._recorder.now_s()
        self._probe_s[name].append(end_s - start_s)
        self._recent_s[name].append(end_s - start_s)
        return start_s + min(end_s - start_s, statistics.median(self._recent_s[name])) / 2, result

    def _compare(self, name: str, look: _Look, differs: Callable[[Any], dict[str, Any] | None]) -> None:
        before, self._last[name] = self._last.get(name), look
        if before and (detail := differs(before.seen)) is not None:
            self._recorder.event("change", look.at_s, self._step, of=name, after_s=round(before.at_s, 6), **detail)

    def _note_events(self) -> None:
        times_s = self._session.change_times_s
        for at_s in times_s[self._events_noted :]:
            self._recorder.event("change", self._recorder.since_start(at_s), self._step, of="events")
        self._events_noted = len(times_s)

    async def tree(self) -> Observation:
        async def read() -> Observation:
            tree = await LiveScreen.tree(self)
            tree.elements  # noqa: B018 (a wait pays for parsing too)
            return tree

        at_s, tree = await self._probe("tree", read)
        if tree.whole:
            self._compare("tree", _Look(at_s, tree.state), lambda before: {} if before != tree.state else None)
        if self.expect and self._unready_at_s is not None:
            if self.expect.shown_by(tree):
                reads_s = self._probe_s["tree"]
                times_s = {"after_s": self._unready_at_s, "read_s": reads_s[-1], "slowest_read_s": max(reads_s)}
                self._recorder.event("ready", at_s, self._step, **{key: round(s, 6) for key, s in times_s.items()})
                self._unready_at_s = None
            elif tree.whole:
                self._unready_at_s = at_s
        return tree

    async def _note_pixels(self) -> None:
        at_s, image = await self._probe("screenshot", self.screenshot)
        # A loading page gives its last picture again at once. Decoding each would leave no time to hear from it.
        if image is self._image:
            self._last["pixels"] = self._last["pixels"]._replace(at_s=at_s)
            return
        self._image = image
        start_s = self._recorder.now_s()
        frame = as_frame(image)
        self._probe_s["decode"].append(self._recorder.now_s() - start_s)
        seen = (self._repaints.count(image), frame)

        def differs(before: Any) -> dict[str, Any] | None:
            return {"share": round(changed_share(before[1], seen[1]), 4)} if before[0] != seen[0] else None

        self._compare("pixels", _Look(at_s, seen), differs)

    async def _note_windows(self) -> None:
        at_s, windows = await self._probe("windows", self.windows)
        self._compare("windows", _Look(at_s, windows), lambda before: {} if windows - before else None)

    def _surveys(self) -> dict[str, Callable[[], Awaitable[Any]]]:
        surveys = {"screenshot": self._note_pixels, "windows": self._note_windows}
        return {name: note for name, note in surveys.items() if self._spec.can(name)}

    async def survey(self) -> None:
        changed_s = self._session.change_times_s[-1:]
        at_work = changed_s and self._clock.now() - changed_s[0] < _AT_WORK_S
        for name, note in self._surveys().items():
            if not (at_work and name == "screenshot"):
                await note()

    async def _note_busy(self) -> None:
        """Also tells the page that the next action begins."""
        _, readings = await self._probe("script", lambda: read_together(self, self._page_signals, begin=True))
        for signal, busy in zip(self._page_signals, readings, strict=True) if self._step else ():
            read_s = self._recorder.of_date(busy.date_s)
            spells_s = [[round(max(read_s + at_s, 0), 4) for at_s in spell] for spell in busy.busy_s]
            self._recorder.event("busy", self._recorder.now_s(), self._step, of=signal.name, spells_s=spells_s)

    async def watch(self, until_s: float, ends_step: bool) -> None:
        await self._keep_looking(until_s - min(self._recent_s["script"], default=0))
        if ends_step and self._page_signals:
            with suppress(Refused):
                await self._note_busy()

    async def _keep_looking(self, until_s: float) -> None:
        """Keeps looking while the agent thinks, and starts no probe that might outlast the think.

        The first round is the exception: without it a very short think would leave a step unwatched.
        """
        for rounds_done in count():
            probes = self._surveys()
            last_tree = self._last.get("tree")
            due = last_tree is None or self._recorder.now_s() - last_tree.at_s >= _TREE_EVERY_S
            if self._spec.change_signal == "tree" or self._unready_at_s is not None or due:
                probes["tree"] = self.tree
            for name, probe in probes.items():
                allow_s = 1.5 * max([_LEAST_PROBE_S, *list(self._recent_s[name])[-1:]])
                if rounds_done and self._recorder.now_s() + allow_s > until_s:
                    return
                # The last action may have closed the app, and nobody waits on this look.
                with suppress(Refused):
                    await probe()
            if self._recorder.now_s() + _REST_S > until_s:
                return
            await self._clock.sleep(_REST_S)
