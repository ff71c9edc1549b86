"""What runs and CSV files are both read into. None always means unmeasured."""

from collections.abc import Mapping
from dataclasses import dataclass, field

RULES = ("completed", "gui_only", "undisturbed")


@dataclass(frozen=True)
class Trial:
    task: str
    checks: Mapping[str, bool | None]
    """By rule. A rule that its source does not apply has no key."""
    timed_out: bool | None = None
    time_s: float | None = None
    cost_usd: float | None = None
    turns: float | None = None
    disturbance: Mapping[str, float | None] = field(default_factory=dict)
    floors: frozenset[str] = frozenset()
    """Which of `time_s` and `cost_usd` hold only part of what was spent."""

    def outcome(self, measure: str, rules: tuple[str, ...]) -> bool | None:
        """An unmeasured check fails a full pass, and leaves its own rule undecided."""
        return all(self.checks.get(rule) for rule in rules) if measure == "full_pass" else self.checks.get(measure)


@dataclass
class VariantTrials:
    """A variant and its trials."""

    name: str
    basis: dict[str, str]
    """Where `time_s` and `cost_usd` came from."""
    wait: str | None = None
    model: str | None = None
    trials: list[Trial] = field(default_factory=list)


@dataclass
class Entries:
    entrants: list[VariantTrials] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def rules(self) -> tuple[str, ...]:
        """A rule that one source applies holds for all, or full passes would not be comparable."""
        applied = {rule for entrant in self.entrants for trial in entrant.trials for rule in trial.checks}
        return tuple(rule for rule in RULES if rule in applied)
