"""The variants that no other beats on score, time and cost at once."""

from collections.abc import Sequence
from typing import Any

from costmodel._analysis.scoring.tally import Tally
from costmodel._trace.summary import figure


def frontier(tallies: Sequence[Tally]) -> dict[str, Any] | None:
    """Of variants that ran the same tasks.

    None where there is nothing to trade: one variant, no success, or neither time nor cost.
    """
    scoring = [tally for tally in tallies if tally.score]
    axes = [axis for axis in ("time", "cost") if any(_spent(tally, axis) is not None for tally in scoring)]
    if len(tallies) < 2 or not axes:
        return None
    placed = [tally for tally in scoring if all(_spent(tally, axis) is not None for axis in axes)]
    unbeaten = [tally for tally in placed if not any(_beats(other, tally, axes) for other in placed)]
    return {
        "tasks": tallies[0].tasks,
        "of": ["score", *axes],
        "variants": [tally.name for tally in unbeaten],
        "unplaced": [tally.name for tally in tallies if tally.score != 0 and tally not in placed],
        # A variant that is beaten at its floor is beaten at its true figure too.
        "rests_on_floors": any(getattr(tally, axis).floor for tally in unbeaten for axis in axes),
    }


def _spent(tally: Tally, axis: str) -> Any:
    """Partial credit has no successes to divide by."""
    spent = getattr(tally, axis)
    return figure(spent.per_success if tally.full_pass else spent.mean)


def _beats(one: Tally, other: Tally, axes: Sequence[str]) -> bool:
    leads = [(one.score or 0) - (other.score or 0), *(_spent(other, axis) - _spent(one, axis) for axis in axes)]
    return bool(min(leads) >= 0 and max(leads) > 0)
