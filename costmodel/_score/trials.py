"""What runs and CSV files are both read into. None always means unmeasured."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from costmodel._compare.samples import Sample
from costmodel._trace.statistics import ALPHA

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
    failed: bool = False
    """It ended in an error, which a variant that nothing judges can also do."""
    cut_off: bool = False
    pair: object = None
    """The same for two trials that were timed as a pair."""

    def sample(self, measure: str, rules: tuple[str, ...]) -> Sample:
        spent = {"time": ("time_s", self.time_s), "cost": ("cost_usd", self.cost_usd)}
        figures = {of: value for of, (key, value) in spent.items() if value is not None and key not in self.floors}
        failed = self.failed or self.outcome(measure, rules) is False
        # A trial that timed out is often not billed, so it is as one that was cut off.
        cut_off = self.cut_off or bool(self.timed_out and "cost" not in figures and failed)
        return Sample(figures, failed, cut_off, self.task, pair=self.pair)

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
    alpha: float = ALPHA
    """The level of a test of its paired launches, which is lower if pairs were added until the answer was clear."""


@dataclass
class Entries:
    variants: list[VariantTrials] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def rules(self) -> tuple[str, ...]:
        """A rule that one source applies holds for all, or full passes would not be comparable."""
        applied = {rule for variant in self.variants for trial in variant.trials for rule in trial.checks}
        return tuple(rule for rule in RULES if rule in applied)
