"""The monitor, as a replay or a recording sees it. It watches from a process of its own, so it delays neither."""

import os
import queue
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import msgspec

from costmodel._disturbance.events import OVERLAY, MonitorReport, Request, Setup, unmeasured
from costmodel._trace.records import DISTURBANCES, HARMS, SCREEN_HARMS, Event, Span

# The events that close an episode: each disturbance under its step, and the verdict on every rule.


@dataclass(frozen=True)
class Checks:
    completed: bool | None
    bypasses: Mapping[str, bool | None]
    """For each tool that was called, whether it ever bypassed the GUI. None if nothing says."""
    timed_out: bool = False
    seen: MonitorReport | None = None
    """None if the monitor was not asked for."""
    typing: bool = False
    """Whether the simulated user was."""

    def events(self, episode: int, acts: Sequence[Span], zero_s: float, end_s: float) -> Iterator[Event]:
        """The events that close an episode.

        `zero_s` is the episode's start on the monitor's clock, and `end_s` its length.
        """
        seen = self.seen or MonitorReport()
        last_step = max((act.step for act in acts), default=1)
        for disturbance in sorted(seen.disturbances, key=lambda each: each.at_s):
            at_s = round(max(0.0, disturbance.at_s - zero_s), 6)
            # An app may react after the agent has gone on to think about the next step.
            step = max((act.step for act in acts if act.start_s <= at_s), default=1)
            if disturbance.kind == OVERLAY:
                yield Event(episode, step, OVERLAY, at_s)
            elif disturbance.kind in HARMS and disturbance.kind in seen.measured:
                travel = {"travel_px": round(disturbance.travel_px)} if disturbance.kind == "cursor_moves" else {}
                yield Event(episode, step, "disturbance", at_s, {"kind": disturbance.kind, **travel})
        used = [tool for tool, bypassed in self.bypasses.items() if bypassed]
        for text in [*seen.warnings, *(f"{tool} bypassed the GUI, which fails the GUI-only rule" for tool in used)]:
            yield Event(episode, last_step, "warning", end_s, {"text": text})
        yield Event(episode, last_step, "checks", end_s, self._detail(seen))

    def _detail(self, seen: MonitorReport) -> dict[str, object]:
        tally = Counter(each.kind for each in seen.disturbances)
        tally["cursor_travel_px"] = sum(round(each.travel_px) for each in seen.disturbances)
        counts = {key: tally[key] if key in seen.measured else None for key in DISTURBANCES}
        harms = [counts[key] for key in (HARMS if self.typing else SCREEN_HARMS)]
        return {
            "gui_only": _none_of(list(self.bypasses.values())),
            "undisturbed": _none_of(harms),
            "timed_out": self.timed_out,
            "monitored": self.seen is not None,
            "completed": self.completed,
            **counts,
        }


def _none_of(faults: Sequence[object]) -> bool | None:
    """Whether there was no fault. One fault settles it. Without one, anything unknown leaves it open."""
    return False if any(faults) else None if None in faults else True


_ANSWER_S = 30


class Monitor:
    """Counts what disturbs the user.

    It never raises. Whatever goes wrong leaves the counts unmeasured, and says why.
    """

    def __init__(self, blind: str | None = None) -> None:
        """`blind` says why there is nothing to watch."""
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.warnings = [unmeasured(blind)] if blind else []

    def start(self, setup: Setup, env: Mapping[str, str]) -> None:
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "costmodel._disturbance.watcher"],
                env={**env, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            self.warnings.append(unmeasured(f"the monitor cannot start ({error.strerror})"))
            return

        def read() -> None:
            assert process.stdout
            with process.stdout as lines:
                for line in lines:
                    self._answers.put(line)
            self._answers.put(b"")

        threading.Thread(target=read, daemon=True).start()
        report = self._ask(setup)
        self.warnings += report.warnings
        if not report.measured:
            self.close()

    def _ask(self, message: Setup | Request) -> MonitorReport:
        if not (self._process and self._process.stdin):
            return MonitorReport()
        try:
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()
            return msgspec.json.decode(self._answers.get(timeout=_ANSWER_S), type=MonitorReport)
        except (OSError, queue.Empty, msgspec.DecodeError):
            self.close()
            self.warnings.append(unmeasured("the monitor stopped"))
            return MonitorReport()

    def prepare(self) -> None:
        """On the private desktop, puts the user's window in front of the app."""
        self._ask("prepare")

    def begin(self) -> None:
        self._ask("begin")

    def finish(self) -> MonitorReport:
        """What was seen since `begin`."""
        report = self._ask("finish")
        return MonitorReport(report.measured, report.disturbances, [*self.warnings, *report.warnings])

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


@contextmanager
def monitoring(setup: Setup, env: Mapping[str, str]) -> Iterator[Monitor]:
    """The watcher also ends by itself when its input closes, as it does if we are killed."""
    monitor = Monitor()
    try:
        monitor.start(setup, env)
        yield monitor
    finally:
        monitor.close()
