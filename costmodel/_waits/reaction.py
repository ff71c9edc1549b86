"""What an app does after an action, for many episodes at once. Times count from the start of the wait."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from costmodel._inputs.arrays import Numbers

TIE_S = 1e-9
"""Times closer than this are equal, so that rounding does not decide what a poll saw."""


@dataclass(frozen=True)
class Reaction:
    """An app's response to one action.

    Each value is a number or an array over episodes. Infinity is never; a negative time is during the act.
    """

    ready_s: Numbers = 0.0
    """When the expected state holds. Minus infinity if the step expects nothing."""
    changes_s: tuple[Numbers, ...] = ()
    """The changes that `quiet` can detect, in any order."""
    repaints: tuple[tuple[Numbers, Numbers], ...] = ()
    """When pixels change, and what share of them."""
    window_s: Numbers = np.inf
    churn_from_s: Numbers = np.inf
    """The first of the changes that then never stop."""
    churn_every_s: Numbers = 1.0
    churn_share: Numbers = 0.0
    busy_s: Mapping[str, tuple[tuple[Numbers, Numbers], ...]] = field(default_factory=dict)
    """For each signal of the page that was recorded, the start and end of each busy spell, in order."""
    readable_s: Numbers = -np.inf
    """No look that shows the expected state returns before this, as the app is still at work."""

    def later_by(self, seconds: Numbers) -> "Reaction":
        """The same reaction, as seen by a wait that starts that much later."""
        return replace(
            self,
            ready_s=self.ready_s - seconds,
            readable_s=self.readable_s - seconds,
            changes_s=tuple(at - seconds for at in self.changes_s),
            repaints=tuple((at - seconds, share) for at, share in self.repaints),
            window_s=self.window_s - seconds,
            churn_from_s=self.churn_from_s - seconds,
            busy_s={
                name: tuple((start - seconds, end - seconds) for start, end in spells)
                for name, spells in self.busy_s.items()
            },
        )

    def stretched(self, factor: Numbers) -> "Reaction":
        """The same reaction, in an app that takes that many times as long."""
        return replace(
            self,
            ready_s=self.ready_s * factor,
            readable_s=self.readable_s * factor,
            changes_s=tuple(at * factor for at in self.changes_s),
            repaints=tuple((at * factor, share) for at, share in self.repaints),
            window_s=self.window_s * factor,
            busy_s={
                name: tuple((start * factor, end * factor) for start, end in spells)
                for name, spells in self.busy_s.items()
            },
        )

    def next_change_s(self, after_s: Numbers) -> Numbers:
        soonest = self._next_tick_s(after_s)
        for at in self.changes_s:
            soonest = np.minimum(soonest, np.where(at > after_s + TIE_S, at, np.inf))
        return soonest

    def repainted(self, after_s: Numbers, until_s: Numbers) -> Numbers:
        """The share of pixels that differ between two frames, if no two repaints cover the same ones."""
        share = self.churn_share * (self._next_tick_s(after_s) <= until_s + TIE_S)
        for at, part in self.repaints:
            share = share + part * ((at > after_s + TIE_S) & (at <= until_s + TIE_S))
        return np.minimum(share, 1)

    def _next_tick_s(self, after_s: Numbers) -> Numbers:
        if np.all(np.isinf(self.churn_from_s)):
            return np.inf
        ticks = np.floor((after_s + TIE_S - self.churn_from_s) / self.churn_every_s) + 1
        tick_s: Numbers = self.churn_from_s + np.maximum(ticks, 0) * self.churn_every_s
        return tick_s


@dataclass(frozen=True)
class ProbeTimes:
    """How long each way of looking takes. A probe sees the screen as it is half-way through."""

    change_s: Numbers = 0.0
    tree_s: Numbers = 0.0
    frame_s: Numbers = 0.0
    windows_s: Numbers = 0.0
    ready_tree_extra_s: Numbers = 0.0
    """How much longer it takes to read the expected state than the old one."""
    script_s: Numbers = 0.0
