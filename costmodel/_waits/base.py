"""What every wait policy is, and what it may ask of a live screen."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from costmodel._input.model import Model
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Timetable
from costmodel._waits.reaction import ProbeTimes, Reaction

Outcome = Literal["ready", "no_reaction", "timed_out", "elapsed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
READY, NO_REACTION, TIMED_OUT, ELAPSED = range(len(OUTCOMES))

Frame = NDArray[np.uint8]
"""A screenshot in greyscale at 64x64."""


class Screen(Protocol):
    """A wait's view of the app. Nothing read through it is sent to the model."""

    async def fingerprint(self) -> object:
        """A value that differs from the last one if the app has changed since."""

    async def windows(self) -> frozenset[str]: ...

    async def frame(self) -> Frame: ...

    async def expected(self) -> bool | None:
        """Whether the step's `expect` holds; None, at once, if it has none."""

    async def survey(self) -> None:
        """Notes the pixels and windows in the timeline of changes."""


class Waited(NamedTuple):
    duration_s: Any
    outcome: Any
    """An index into OUTCOMES."""


class Policy(Model):
    kind: str
    about: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, float]]] = {}
    has_baseline: ClassVar[bool] = False
    watches: ClassVar[Literal["change", "windows", "screenshot"] | None] = None
    """What a driver must be able to show it. `change` is whichever signal the driver has."""
    searched: ClassVar[tuple[str, ...]] = ()
    """The times that `tune` varies, in turn."""

    async def baseline(self, screen: Screen) -> Any:
        """What to compare with. Taken before the act, if the policy `has_baseline`."""

    def baseline_s(self, probes: ProbeTimes) -> Any:
        return 0.0

    @abstractmethod
    async def wait(self, screen: Screen, clock: Clock, baseline: Any) -> Outcome:
        """Waits. Called as soon as the act returns."""

    @abstractmethod
    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        """What `wait` would do."""

    @abstractmethod
    def describe(self) -> str:
        """What it does, in words that follow its name."""

    def __str__(self) -> str:
        """The policy as `--wait` takes it, with every parameter."""
        return self._spelt({key: value for key, value in self if key != "kind"})

    def briefly(self) -> str:
        """The same, without the parameters that are at their defaults."""
        return self._spelt(self.model_dump(exclude_defaults=True))

    def _spelt(self, parameters: dict[str, float]) -> str:
        listed = ",".join(f"{key}={value:.10g}" for key, value in parameters.items())
        return f"{self.kind}:{listed}" if listed else self.kind


def ready_or_capped(timetable: Timetable, poll: Any) -> Waited:
    """The ending of a wait that would be satisfied at that poll."""
    outcome = np.where(poll <= timetable.last, READY, TIMED_OUT)
    return Waited(timetable.end_s(np.minimum(poll, timetable.last)), outcome)
