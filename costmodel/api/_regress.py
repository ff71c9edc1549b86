import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from costmodel._compare.samples import MEASURES
from costmodel._compare.sides import LEAST_PAIRS, MOST_PAIRS, PAIRS_AT_A_TIME, SIDES, StoredRuns, sides_of
from costmodel._compare.verdict import Judgement, expectation, is_settled, judge
from costmodel._compare.wording import as_junit, comparison_document
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.limits import REPEATS
from costmodel._inputs.model import checked, plain_key
from costmodel._inputs.quantities import SECONDS, SHARE, Quantity
from costmodel._progress import reporting_to
from costmodel._show.document import Row, as_shown
from costmodel._show.formats import Format
from costmodel._trace.merging import files_in, merge, read_each_once
from costmodel._trace.records import Trace
from costmodel._trace.run_file import is_run_file
from costmodel._whatif.changes import parse_changes
from costmodel._whatif.savings import Savings
from costmodel.api._result import frame, several, with_ends
from costmodel.api._sources import RunResult, Source, collector_paused, read, split

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._replay.schedule import Launch
    from costmodel._show.chart import Charts

_DEFAULT_MARGIN = 0.05
_PAIRS = Quantity("give a whole number, 2 or more", least=2, whole=True)
_BUDGET_S = 600


class Comparison(RunResult[Judgement]):
    """Whether a candidate is slower than a baseline: two drivers, or an agent before and after a change."""

    def __init__(self, data: Judgement, runs: Sequence[StoredRuns]) -> None:
        super().__init__(data, comparison_document, _rows, _charts)
        self._runs = runs

    @property
    def _trace(self) -> Trace:  # type: ignore[override]
        return merge(
            {
                f"{each.label}{f' {number}' * bool(number)}": trace
                for each in self._runs
                for number, trace in enumerate(each.traces)
            }
        )

    @property
    def verdict(self) -> Literal["slower", "pass", "inconclusive"]:
        return self.data.verdict

    @property
    def change(self) -> Literal["better", "worse", "unclear"]:
        """Whether the interval leaves out 1, and on which side."""
        return self.data.change

    @property
    def ratio(self) -> float | None:
        """The candidate's mean over the baseline's. None with fewer than two samples of each."""
        return self.data.ratio

    @property
    def interval(self) -> tuple[float, float] | None:
        """The ratio's 95% interval."""
        return (ends[0], ends[1]) if (ends := self.data.interval) else None

    @property
    def checks(self) -> "pd.DataFrame":
        """A row for each part of the gate, indexed by its name."""
        return frame(self.data.checks, "name")

    @property
    def calls(self) -> "pd.DataFrame":
        """A row for each of the driver's calls, with the one that added the most time first."""
        return frame([with_ends(row) for row in self.data.calls], "call")

    @property
    def launches(self) -> "pd.DataFrame":
        """The samples that the verdict rests on."""
        return frame(self.data.launches)

    def render(self, format: Format | Literal["junit"] = "table", *, detail: bool = False) -> str:
        """What the command prints with that `--format`, and with `--detail` or without it."""
        if format == "junit":
            return as_junit(as_shown(self.data), self.render(detail=True))
        return super().render(format, detail=detail)


def _charts(data: Judgement) -> "Charts":
    from costmodel._compare.charts import comparison_charts

    return comparison_charts(data)


def _rows(data: Judgement) -> Sequence[Row]:
    if not data.is_gate:
        return [*map(with_ends, data.measures)]
    whole = {"verdict": data.verdict, "ratio": data.ratio, "interval": data.interval, "margin": data.margin}
    times = {"baseline_s": data.baseline.device_s, "candidate_s": data.candidate.device_s}
    return [with_ends({"call": "all", "kind": "device", **whole, **times}), *map(with_ends, data.calls)]


def regress(
    task: StrPath,
    *,
    baseline: StrPath,
    candidate: StrPath,
    wait: str = "none",
    pairs: int | str | None = None,
    budget: float | str | None = None,
    margin: float | str = _DEFAULT_MARGIN,
    think: float | str = 0.1,
    set: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    own_desktop: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Comparison:
    """Times two drivers in turn on one task, and says whether the candidate is slower.

    A driver that is missing, hangs or dies raises `DriverError`, and there is no verdict.

    Args:
        baseline: A bundled name, or the path of a driver file.
        candidate: The same, for the driver on trial.
        wait: The wait policy of both.
        pairs: How often each driver is launched, after one warm-up. Unless it is given, pairs are added until the
            answer is clear: 6 at least, and 60 at most.
        budget: The seconds after which no more pairs are added. By default 600.
        margin: The slowdown to tolerate, as a share: 0.05 or "5%".
        think: Seconds for each model call, really slept, and no part of device time.
        set: Settings to change for both, or for one, as in `{"candidate.driver.overlay": True}`.

    The other arguments are those of `replay`.
    """
    from costmodel._replay.request import Request
    from costmodel._replay.runner import run_launches
    from costmodel._replay.schedule import in_pairs, more_pairs
    from costmodel._replay.task import load_task

    sequential = pairs is None
    if budget is not None and not sequential:
        raise InputError("--pairs fixes the number of pairs, and --budget the time for adding them; give one")
    count = LEAST_PAIRS if sequential else int(checked("pairs", pairs, _PAIRS))
    REPEATS.check(count, "--pairs")
    share, think_s = checked("margin", margin, SHARE), checked("think", think, SECONDS)
    budget_s = _BUDGET_S if budget is None else checked("budget", budget, SECONDS)
    noted = {"regress.pairs": count, "regress.margin": share} | ({"regress.budget_s": budget_s} if sequential else {})
    sources = {"baseline": baseline, "candidate": candidate}
    before, after = Request(load_task(task), [wait], think_s, set or {}, own_desktop).paired(sources, noted)
    rng, deadline_s = random.Random(), time.monotonic() + budget_s

    def more(trace: Trace) -> "Iterator[Launch]":
        def enough() -> bool:
            sides = sides_of(StoredRuns("the run", [trace]), None, *SIDES)
            return time.monotonic() >= deadline_s or is_settled(sides, share)

        return more_pairs(before, after, range(count + 1, MOST_PAIRS, PAIRS_AT_A_TIME), rng, enough)

    launches = in_pairs(before, after, count, rng)
    with reporting_to(progress):
        trace = run_launches(launches, out, overwrite, more=more if sequential else None)
    run = StoredRuns("the run", [trace], [Path(out)] if out else [])
    return Comparison(judge(sides_of(run, None, *SIDES), "device", share, is_gate=True), [run])


def _read(given: Source | Sequence[Source], role: str) -> StoredRuns:
    """Run files are kept apart, since each has launches of its own."""
    paths, traces = split(sources := [given] if isinstance(given, str | PathLike) else several(given))
    label = str(paths[0]) if len(sources) == len(paths) == 1 else role
    files = []
    with suppress(InputError):  # a folder may hold logs of other endings
        files = files_in([*map(Path, paths)])
    # A pipe can be read only once, so it is taken for a run.
    if files and not traces and all(not file.is_file() or is_run_file(file) for file in files):
        runs = read_each_once(files)
        return StoredRuns(label, list(runs.values()), list(runs))
    return StoredRuns(label, [read(sources)])


def variants_of_side(given: Source) -> tuple[list[str], bool]:
    """The names that `baseline` or `candidate` can have for it, and whether they are pooled if it has none."""
    runs = _read(given, "the side")
    return runs.names, not runs.of_drivers


def compare(
    run: Source | Sequence[Source],
    other: Source | Sequence[Source] | None = None,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    margin: float | str | None = None,
    on: str | None = None,
    expect: str | Sequence[str] = (),
) -> Comparison:
    """Says whether a change made an agent better or worse, or gives the verdict of `regress` from stored runs.

    Args:
        run: Before the change: run files, logs, folders of either, or a result that holds a run. Alone, a run that
            holds both variants.
        other: After the change.
        baseline: The name of the baseline's variant, where there is a choice.
        candidate: The name of the candidate's variant.
        margin: The rise to tolerate. By default the one that `regress` was given, or else 5%.
        on: What the verdict is about: `time`, `cost`, `calls` or `device`. By default `device` for replays and
            recordings of a driver, and `time` for logs and recordings of an agent.
        expect: The changes that were made, as `whatif` takes them. Their predicted saving is set beside the real one.
    """
    measure = None if on is None else plain_key(on)
    if measure is not None and measure not in MEASURES:
        raise InputError(f"on is {on}; {suggest(measure, MEASURES)}")
    share = None if margin is None else checked("margin", margin, SHARE)
    with collector_paused():
        first, second = _read(run, "before"), None if other is None else _read(other, "after")
        runs, sides = [each for each in (first, second) if each], sides_of(first, second, baseline, candidate)
    is_gate = all(each.of_drivers for each in runs) and measure in (None, "device")
    if share is None:
        share = sides.baseline.variant.settings.get("regress.margin", _DEFAULT_MARGIN)
    data = judge(sides, "device" if is_gate else measure or "time", share, is_gate)
    if expect:
        _add_expectation(data, Savings(sides.baseline.trace, sides.baseline.variant.name), several(expect))
    return Comparison(data, runs)


def _add_expectation(data: Judgement, savings: Savings, texts: Sequence[str]) -> None:
    changes = parse_changes(texts, savings.measured)
    saving, before = savings.of(changes), savings.before
    data.warnings += [f"{made.change}: {made.assumption}" for made in saving.changes if not made.applies]
    data.warnings += [saving.impossible] if saving.impossible else []
    pairs = {
        "time": (saving.saves_s, before.time_s),
        "cost": (saving.saves_usd, before.cost_usd),
        "calls": (saving.saves_calls, before.model_calls),
    }
    shares = {
        measure: saved / whole if saved is not None and whole else None for measure, (saved, whole) in pairs.items()
    }
    data.expected = expectation(data, [*map(str, changes)], shares)
