"""What every wait policy is, and what it may ask of a live screen."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar, get_args

import numpy as np

from costmodel._inputs.arrays import Ints, Numbers
from costmodel._inputs.model import Model
from costmodel._settle.waiting import Watcher
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Timetable
from costmodel._waits.reaction import ProbeTimes, Reaction
from costmodel._waits.signals.base import Signal

Outcome = Literal["ready", "no_reaction", "timed_out", "elapsed", "left_running"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
READY, NO_REACTION, TIMED_OUT, ELAPSED = range(4)
"""A prediction knows when a wait ends, but not whether it leaves anything running."""

_S = TypeVar("_S", bound=Signal[object])


class Screen(Protocol):
    """A wait's view of the app. Nothing read through it is sent to the model."""

    desktop: Watcher | None
    """Watches the X11 desktop that the app is on, if it is on one."""
    unfinished: Sequence[str]
    """What the latest wait left running, or was still waiting for at its cap. It may quote the app."""

    def signal(self, kind: type[_S]) -> _S: ...

    async def expected(self) -> bool | None:
        """Whether the step's `expect` holds; None, at once, if it has none."""

    async def survey(self) -> None:
        """Notes the pixels and windows in the timeline of changes."""

    def warn(self, text: str) -> None:
        """The text is kept in the run file, so it quotes nothing from the screen."""


class Waited(NamedTuple):
    """How long a wait is predicted to take, and how it ends."""

    duration_s: Numbers
    outcome: int | Ints
    """An index into OUTCOMES."""


class Policy(Model):
    kind: str
    about: ClassVar[str]
    how_to_use: ClassVar[str] = ""
    """How to put it into an agent of one's own, if the package has a way."""
    presets: ClassVar[dict[str, dict[str, float]]] = {}
    has_baseline: ClassVar[bool] = False
    watches: ClassVar[type[Signal[object]] | None] = None
    watches_desktops: ClassVar[bool] = False
    """On an X11 desktop it watches that, and needs nothing of the driver."""
    fallback: ClassVar["Policy | None"] = None
    """Takes its place where neither can be had."""
    waits: ClassVar[bool] = True
    """If not, the state that comes with an action is as fresh as a look would be."""
    needs_expect: ClassVar[bool] = False
    """Only a script can use such a wait. A replay notes every change under it, for `calibrate`."""
    searched: ClassVar[tuple[str, ...]] = ()
    """The times that `tune` varies, in turn."""
    trades_time_for_cost: ClassVar[bool] = False
    """Its times span the range from fastest to cheapest, so `tune` searches it for both ends."""

    @classmethod
    def usual(cls) -> Self:
        return cls.model_validate({})

    def adjusted(self, **times: float) -> Self:
        return self.model_validate(dict(self) | times)

    @property
    def blind_s(self) -> float | None:
        """How long it takes, if that does not depend on the app."""
        return None

    def doubles(self, own: "Policy | None") -> bool:
        """Whether a driver with that wait of its own would do the same twice."""
        return own is not None and self.waits and own.kind == self.kind

    def fallback_note(self, driver: str) -> str:
        assert self.fallback
        return (
            f"{driver} neither runs scripts in a web page nor acts on an X11 display here, so {self.kind} gives way to "
            f"{self.fallback.briefly()}, which {self.fallback.describe()}"
        )

    async def baseline(self, screen: Screen) -> object:
        """What to compare with. Taken before the act, if the policy `has_baseline`."""
        return None

    def baseline_s(self, probes: ProbeTimes) -> Numbers:
        return 0.0

    @abstractmethod
    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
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


def ready_or_capped(timetable: Timetable, poll: Numbers) -> Waited:
    """The ending of a wait that would be satisfied at that poll."""
    outcome = np.where(poll <= timetable.last, READY, TIMED_OUT)
    return Waited(timetable.end_s(np.minimum(poll, timetable.last)), outcome)
