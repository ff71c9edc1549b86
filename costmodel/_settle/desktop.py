"""Watching an X11 desktop, with nothing installed in its apps.

The desktop is ready when, for a moment, no notable part of the screen has changed and no program has worked, the active
window has answered a ping, and no timer that the action seems to have set is about to fire. What was moving or busy
before the action is left out.
"""

import os
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

from .frames import LOOP_S, NOTABLE, Box, animation, difference, mask_of, share, surroundings
from .programs import Programs, is_runnable, name_of, timer_s
from .waiting import Ending, Watcher

_T = TypeVar("_T")
_BASELINE_S = 0.05
"""Long enough to hold a frame of anything that moves fast enough to hold a wait up."""
_ASLEEP = 0.03
"""If no program has used this share of a core since the last wait, the baseline is known to be empty."""
_LEAST_POLL_S, _MOST_POLL_S = 0.01, 0.05
_BLIND_S = 0.25
"""The quiet that is needed where work cannot be seen, or a program is still starting."""
_LONGEST_PAUSE_S = 0.15
"""A long reaction has long pauses, so the quiet that is needed grows with it, up to this."""
_FIRST_ANSWER_S = 0.1
_LARGE = 0.05
"""After a change to this share of the screen, apps often lay out their toolbars and panels on a timer."""
_LAYOUT_S, _REACTION_S = 0.3, 1.0
_TICK_S = 0.25
"""A program that was asleep on a shorter timer before the action has such timers all the time."""
_CONNECT_S, _GRACE_S = 5.0, 0.25


class _Desktop:
    """One connection, which is kept between waits and does nothing meanwhile."""

    def __init__(self, name: str, authority: str | None) -> None:
        from .x11 import Server

        self.server, self.programs = Server(name, authority), Programs(name)
        self._was_restless = True
        self._moving: list[Box] = []
        """Where something was being drawn over and over before the action."""
        self._mask = self._before = 0
        self._timers_s: dict[int, float | None] = {}
        """What the active window's program was asleep on before the action."""
        self._timers_awaited = 0
        self.pending: list[str] = []

    def begin(self) -> None:
        server, programs = self.server, self.programs
        server.listen(True)
        server.measure()
        programs.watch(server.client_pids())
        window = server.active_window()
        self._timers_s = {pid: timer_s(pid)} if (pid := server.owner(window)) else {}
        if not server.ever_answered(window):
            server.ping(window)
        is_awake = max(programs.shares().values(), default=0) > _ASLEEP
        has_drawn = bool(server.repaints(sure=True))
        self._before, self._moving, self._mask = server.picture(), [], 0
        needs_baseline = self._was_restless or is_awake or (has_drawn and not server.shares_pids)
        programs.begin(self._baseline() if needs_baseline else {})
        self._was_restless = bool(self._moving or programs.usual)

    def _baseline(self) -> dict[int, float]:
        """What goes on in each of two spells is going on anyway, and is not just the end of the last action."""
        server, spells = self.server, []
        for _ in range(2):
            time.sleep(_BASELINE_S)
            shares = {pid: 1.0 if is_runnable(pid) else used for pid, used in self.programs.shares().items()}
            boxes, before, self._before = server.repaints(sure=True), self._before, server.picture()
            spells.append((shares, boxes, share(difference(before, self._before))))
            if not boxes and max(shares.values(), default=0) < _ASLEEP:
                return {}
        (first, earlier, first_change), (second, later, change) = spells
        # Some toolkits draw a whole window to blink its caret, which must not hide that window's changes.
        is_video = min(first_change, change) >= NOTABLE
        for box in later:
            if any(map(box.shared_area, earlier)) and (is_video or box.area < _LARGE * server.screen.area):
                self._moving.append(box)
        self._mask = mask_of(self._moving, server.screen)
        return {pid: min(used, first[pid]) for pid, used in second.items() if pid in first}

    def _drawn(self, sure: bool) -> int:
        """The area that was repainted since the last call, but for what moves anyway."""
        boxes = self.server.repaints(sure)
        return sum(max(box.area - sum(map(box.shared_area, self._moving)), 0) for box in boxes)

    def wait(self, quiet_s: float, cap_s: float) -> Ending:
        server, programs = self.server, self.programs
        start_s = active_s = drawn_s = restless_s = time.perf_counter()
        seen, recent, unseen_area, left = self._before, list[int](), 0, list[str]()
        pinged_s: float | None = None
        layout_until_s = timer_due_s = 0.0
        sure, small_repaints, self._timers_awaited, self.pending = True, 0, 0, []
        while True:
            now_s, working, area = time.perf_counter(), programs.working(), self._drawn(sure)
            if area:
                restless_s, small_repaints = (restless_s, small_repaints + 1) if now_s - drawn_s < 0.12 else (now_s, 1)
                drawn_s, unseen_area = now_s, unseen_area + area
            change = 0
            if area and unseen_area >= NOTABLE * server.screen.area:
                picture, unseen_area = server.picture(), 0
                if share(change := difference(seen, picture) & ~self._mask) >= NOTABLE:
                    seen, recent, small_repaints = picture, [*recent[-3:], change], 0
                else:
                    change = 0
            if change or working:
                active_s, pinged_s = now_s, None
                self.pending = [*(f"work of {name_of(pid)}" for pid in working[:3]), *(["repaints"] if change else [])]
                if area and now_s - restless_s > LOOP_S:
                    left.append(self._let_go(recent if change else [], working))
                    restless_s = now_s
            elif pinged_s is None:
                pinged_s = now_s
                server.ping(server.active_window())

            pause_s = _BLIND_S if self._is_blind() else min((active_s - start_s) / 3, _LONGEST_PAUSE_S)
            due_s = max(active_s + max(quiet_s, pause_s), timer_due_s)
            if sure and pinged_s is not None and now_s >= due_s:
                if holding := self._holding(now_s - pinged_s):
                    self.pending, active_s = [holding], now_s if holding.startswith("work") else active_s
                else:
                    reaction = share(difference(self._before, seen) & ~self._mask)
                    layout_until_s = layout_until_s or now_s + _LAYOUT_S
                    is_spinning = small_repaints > 1 and now_s - drawn_s < _BASELINE_S
                    timer = self._timer(reaction, layout_until_s - now_s, start_s + _REACTION_S - now_s)
                    if timer is None or (is_spinning and timer < _BASELINE_S):
                        return Ending.leaving(left + self._left_running(is_spinning))
                    self.pending, pinged_s, timer_due_s = ["timer"], None, now_s + timer + _LEAST_POLL_S
                    due_s = timer_due_s
            if now_s >= start_s + cap_s:
                self._was_restless = True
                return Ending("timed_out", self.pending)
            poll_s = min(max((now_s - start_s) / 10, _LEAST_POLL_S), _MOST_POLL_S)
            if pinged_s is None and not timer_due_s > now_s:
                poll_s = min(poll_s, max(quiet_s, _LEAST_POLL_S))
            next_s = min(now_s + poll_s, due_s if due_s > now_s else float("inf"), start_s + cap_s)
            sure = next_s >= due_s
            time.sleep(max(next_s - time.perf_counter(), 0))

    def _is_blind(self) -> bool:
        """Whether the use of the processor says nothing of the action's work, so that only the screen can.

        With no graphics card, GTK 4 takes a whole core to fade a caret, and draws only a few frames a second. A program
        that is busy with a video draws fast enough for the usual quiet.
        """
        server, programs = self.server, self.programs
        draws_slowly = any(map(programs.is_busy_anyway, self._timers_s)) and share(self._mask) < _LARGE
        return not server.shares_pids or draws_slowly or bool(programs.started and not server.has_new_window)

    def _let_go(self, changes: list[int], working: list[int]) -> str:
        """The screen has been drawn on without a pause for too long, so that and its cost are now left out."""
        endless = 0
        for change in changes:
            endless |= change
        self._mask |= surroundings(endless)
        self.programs.usual |= dict.fromkeys(working, 1.0)
        self._was_restless = True
        return animation(endless) if endless else f"work of {name_of(working[0])}, which keeps drawing"

    def _holding(self, unanswered_s: float) -> str | None:
        """What is busy without using the processor."""
        server, programs = self.server, self.programs
        if window := server.pinged:
            if (active := server.active_window()) != window:
                server.ping(active)
            if server.pinged and (server.ever_answered(active) or unanswered_s < _FIRST_ANSWER_S):
                return f"answer from {name_of(server.owner(active) or 0)}"
        starved = (pid for pid in programs.woken() if programs.usual.get(pid, 0) < _ASLEEP and is_runnable(pid))
        return next((f"work of {name_of(pid)}" for pid in starved), None)

    def _timer(self, reaction: float, layout_s: float, reaction_s: float) -> float | None:
        """How soon a timer fires that is worth waiting for.

        Nothing tells the action's timer from a caret's, so one is waited for in just two cases: briefly after a large
        change or a timer that was due at once, and for longer if next to nothing has happened in a program that had no
        timer before.
        """
        for pid, before_s in self._timers_s.items():
            if pid in self.programs.woken() and (due_s := timer_s(pid)) is not None:
                had_none = before_s is None or before_s > _REACTION_S + _LAYOUT_S
                is_reaction = had_none and reaction < 5 * NOTABLE and due_s <= reaction_s and self._timers_awaited < 2
                is_layout = reaction >= _LARGE or due_s <= 2 * _LEAST_POLL_S or self._timers_awaited > 0
                is_tick = before_s is not None and before_s < min(_TICK_S, 5 * max(due_s, _LEAST_POLL_S))
                if is_reaction or (is_layout and due_s <= layout_s and not is_tick):
                    self._timers_awaited += 1
                    return max(due_s, 0)
        return None

    def _left_running(self, is_spinning: bool) -> list[str]:
        server, programs = self.server, self.programs
        left = ["spinner"] if is_spinning else []
        if not server.has_new_window:
            left += [f"program {name_of(pid)}, which has no window yet" for pid in sorted(programs.started)[:3]]
        for pid, before_s in self._timers_s.items():
            if programs.is_busy_anyway(pid):
                left.append(f"work of {name_of(pid)}")
            elif (due_s := timer_s(pid)) is not None and due_s < 10 and (before_s or 60) > due_s + 5:
                left.append(f"timer of {name_of(pid)}")
        if share(self._mask) > 0.5:
            left.append(animation(self._mask))
        return left


_idle: dict[tuple[int, str], _Desktop] = {}
"""The connections that no wait is using, by process and display. A forked child must not share its parent's."""


class DesktopWatcher(Watcher):
    """The X server is spoken to from a thread, since one that is stopped or grabbed answers nothing."""

    quiet_s = 0.03

    def __init__(self, display: str, authority: str | None = None) -> None:
        """`authority` is the file with the display's cookie, if that is not this process's own."""
        if ":" not in display:
            raise ValueError(f"display is {display!r}; give an X11 display, such as :1")
        if not find_spec("Xlib"):
            raise ValueError("display= needs python-xlib, which comes only on Linux; install it, or use screenshot=")
        self._name, self._authority = display, authority
        self._thread: threading.Thread | None = None
        self._desktop: _Desktop | None = None

    def _within(self, limit_s: float, work: Callable[[], _T]) -> _T:
        """Raises `ConnectionError` if the server fails or does not answer, and gives the connection up."""
        from .x11 import FAILURES

        results: list[_T] = []
        errors: list[Exception] = []

        def run() -> None:
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()
        try:
            self._thread.join(limit_s)
        finally:
            if not results and (desktop := self._desktop):
                self._desktop = None
                desktop.server.close()
        if results:
            return results[0]
        if errors and not isinstance(errors[0], FAILURES):
            raise errors[0]
        raise ConnectionError(str(getattr(errors[0], "msg", errors[0])) if errors else "it does not answer")

    def begin(self) -> None:
        def connect_and_begin() -> None:
            self._desktop = self._desktop or _Desktop(self._name, self._authority)
            self._desktop.begin()

        # A connection that was kept may be to a server that has since been replaced.
        self._desktop = self._desktop or _idle.pop((os.getpid(), self._name), None)
        for is_last in (False, True) if self._desktop else (True,):
            try:
                return self._within(_CONNECT_S, connect_and_begin)
            except ConnectionError as error:
                if is_last:
                    raise ConnectionError(f"the X display {self._name} cannot be watched: {error}") from None
        return None

    def wait(self, cap_s: float) -> Ending:
        desktop = self._desktop
        assert desktop
        try:
            return self._within(cap_s + _GRACE_S, lambda: desktop.wait(self.quiet_s, cap_s))
        except ConnectionError:
            return Ending("timed_out", ["answer from the X server"])

    def end(self) -> None:
        from .x11 import FAILURES

        if desktop := self._desktop:
            self._desktop = None
            # A wait that was cancelled still has the connection.
            if self._thread and self._thread.is_alive():
                return desktop.server.close()
            try:
                desktop.server.listen(False)
            except FAILURES:
                return desktop.server.close()
            if _idle.setdefault((os.getpid(), self._name), desktop) is not desktop:
                desktop.server.close()
        return None
