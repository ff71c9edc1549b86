import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from costmodel._compare import before_after_wording as before_after
from costmodel._compare.verdict_wording import answer, check_sentence, regression_document
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.files import is_mac_sidecar
from costmodel._inputs.limits import REPEATS
from costmodel._inputs.model import checked, plain_key
from costmodel._inputs.quantities import SECONDS, SHARE, Quantity
from costmodel._show.document import Block, Row, as_shown
from costmodel._show.formats import Format
from costmodel._trace.merging import files_in, read_each_once
from costmodel._trace.records import Trace
from costmodel._trace.run_file import is_run_file
from costmodel.api._result import Result, frame, with_ends

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._compare.stored import StoredRuns
    from costmodel._replay.schedule import Launch
    from costmodel._show.chart import Charts

_DEFAULT_MARGIN = 0.05
_PAIRS = Quantity("give a whole number, 2 or more", least=2, whole=True)
_BUDGET_S = 600
_MEASURES = ("time", "cost", "calls", "device")


class _Unset(int):
    """A default that can be told from the same number given on purpose."""


_AS_NEEDED = _Unset(12)


class Comparison(Result):
    """Whether a candidate is slower than a baseline: two drivers, or an agent before and after a change."""

    @property
    def verdict(self) -> Literal["slower", "pass", "inconclusive"]:
        verdict: Literal["slower", "pass", "inconclusive"] = self._data["verdict"]
        return verdict

    @property
    def change(self) -> Literal["better", "worse", "unclear"]:
        """Whether the interval leaves out 1, and on which side."""
        change: Literal["better", "worse", "unclear"] = self._data["change"]
        return change

    @property
    def ratio(self) -> float | None:
        """The candidate's figure over the baseline's. None with fewer than two samples of each."""
        ratio: float | None = self._data["ratio"]
        return ratio

    @property
    def interval(self) -> tuple[float, float] | None:
        """The ratio's 95% interval."""
        return (ends[0], ends[1]) if (ends := self._data["interval"]) else None

    @property
    def checks(self) -> "pd.DataFrame":
        """A row for each part of the gate, indexed by its name."""
        return frame(self._data["checks"], "name")

    @property
    def calls(self) -> "pd.DataFrame":
        """A row for each of the driver's calls, with the one that added the most time first."""
        return frame([with_ends(row) for row in self._data["calls"]], "call")

    @property
    def launches(self) -> "pd.DataFrame":
        """The samples that the verdict rests on."""
        return frame(self._data["launches"])

    def render(self, format: Format | Literal["junit"] = "table", *, detail: bool = False) -> str:
        """What the command prints with that `--format`, and with `--detail` or without it."""
        if format == "junit":
            from costmodel._compare.verdict_wording import as_junit

            return as_junit(as_shown(self._data), self._sentence, self._answer(), self.render(detail=True))
        return super().render(format, detail=detail)

    def _charts(self) -> "Charts":
        from costmodel._compare.charts import regression_charts

        return regression_charts(self._data)

    def _sentence(self, data: Row, check: Row) -> str:
        return check_sentence(data, check)

    def _answer(self) -> list[str]:
        return answer(as_shown(self._data))

    def _page(self) -> list[Block]:
        from costmodel._profile.bases import regression_inputs

        return super()._page() + regression_inputs(self._data)

    def _rows(self) -> Sequence[Row]:
        data = self._data
        whole = {key: data[key] for key in ("verdict", "ratio", "interval", "margin")}
        times = {f"{side}_s": data[side]["device_s"] for side in ("baseline", "candidate")}
        return [with_ends(row) for row in [{"call": "all", "kind": "device", **whole, **times}, *data["calls"]]]


class _BeforeAndAfter(Comparison):
    def _charts(self) -> "Charts":
        from costmodel._compare.charts import before_after_charts

        return before_after_charts(as_shown(self._data))

    def _sentence(self, data: Row, check: Row) -> str:
        return before_after.check_sentence(data, check)

    def _answer(self) -> list[str]:
        return before_after.answer(as_shown(self._data))

    def _page(self) -> list[Block]:
        return self._document()

    def _rows(self) -> Sequence[Row]:
        return [with_ends(row) for row in self._data["measures"]]


def _reading_warnings(*sources: "StoredRuns | None") -> list[str]:
    traces = [trace for source in sources if source for trace in source.traces]
    warnings = [warning for trace in traces for warning in trace.warnings]
    return warnings + [warning for trace in traces for each in trace.episodes.values() for warning in each.warnings]


def _judged(
    first: "StoredRuns", second: "StoredRuns | None", names: tuple[str | None, str | None], margin: float | None
) -> Comparison:
    from costmodel._compare.stored import cautions, trial_of
    from costmodel._compare.verdict import judge

    trial = trial_of(first, second, *names)
    if margin is None:
        margin = trial.baseline.variant.settings.get("regress.margin", _DEFAULT_MARGIN)
    warnings = _reading_warnings(first, second)
    warnings += [*trial.baseline.variant.warnings, *trial.candidate.variant.warnings, *cautions(trial)]
    return Comparison(judge(trial, margin) | {"warnings": [*dict.fromkeys(warnings)]}, regression_document, "calls")


def regress(
    task: StrPath,
    *,
    baseline: StrPath,
    candidate: StrPath,
    wait: str = "none",
    pairs: int | str | None = _AS_NEEDED,
    budget: float | str | None = None,
    margin: float | str = _DEFAULT_MARGIN,
    think: float | str = 0.1,
    set: Mapping[str, Any] | None = None,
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
    from costmodel._compare.sequential import LEAST_PAIRS, MOST_PAIRS, PAIRS_AT_A_TIME
    from costmodel._compare.stored import SIDES, StoredRuns, trial_of
    from costmodel._compare.verdict import is_settled
    from costmodel._replay.request import Request
    from costmodel._replay.runner import run_launches
    from costmodel._replay.schedule import in_pairs, more_pairs
    from costmodel._replay.task import load_task

    sequential = pairs is None or pairs is _AS_NEEDED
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
            trial = trial_of(StoredRuns("the run", [trace]), None, *SIDES)
            return time.monotonic() >= deadline_s or is_settled(trial, share)

        return more_pairs(before, after, range(count + 1, MOST_PAIRS, PAIRS_AT_A_TIME), rng, enough)

    launches = in_pairs(before, after, count, rng)
    trace = run_launches(launches, out, overwrite, progress, more=more if sequential else None)
    return _judged(StoredRuns("the run", [trace]), None, SIDES, share)


def _read(given: StrPath) -> "StoredRuns":
    from costmodel._compare.stored import StoredRuns

    path = Path(given)
    files = [each for each in path.rglob("*.jsonl") if not is_mac_sidecar(each)] if path.is_dir() else [path]
    # A pipe can be read only once, so it is taken for a run.
    if files and all(not file.is_file() or is_run_file(file) for file in files):
        traces = read_each_once(files_in([path]))
        return StoredRuns(str(given), list(traces.values()), list(traces))
    from costmodel._logs.reading import read_paths

    return StoredRuns(str(given), [read_paths([path])])


def compare(
    run: StrPath,
    other: StrPath | None = None,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    margin: float | str | None = None,
    on: str | None = None,
) -> Comparison:
    """Says whether a change made an agent better or worse, or gives the verdict of `regress` from stored runs.

    Args:
        run: Before the change: a run file, a log, or a folder of either. Alone, a run that holds both variants.
        other: After the change.
        baseline: The name of the baseline's variant, where there is a choice.
        candidate: The name of the candidate's variant.
        margin: The rise to tolerate. By default the one that `regress` was given, or else 5%.
        on: What the verdict is about: `time`, `cost`, `calls` or `device`. By default `device` for replays and
            recordings of a driver, and `time` for logs and recordings of an agent.
    """
    from costmodel._compare.before_after import judge_change
    from costmodel._compare.observations import observed
    from costmodel._compare.stored import same_runs

    measure = None if on is None else plain_key(on)
    if measure is not None and measure not in _MEASURES:
        raise InputError(f"on is {on}; {suggest(measure, _MEASURES)}")
    share = None if margin is None else checked("margin", margin, SHARE)
    first, second = _read(run), None if other is None else _read(other)
    if second and len(first.names) > 1 and same_runs(first, second):
        if baseline == candidate:
            baseline = candidate = baseline or first.names[-1]
        else:
            second = None
    of_drivers = all(source.of_drivers for source in (first, second) if source)
    if of_drivers and measure in (None, "device"):
        return _judged(first, second, (baseline, candidate), share)
    seen = observed(first, second, baseline, candidate)
    if share is None:
        share = seen.baseline.variant.settings.get("regress.margin", _DEFAULT_MARGIN)
    data = judge_change(seen, measure or "time", share)
    data["warnings"] = [*dict.fromkeys([*_reading_warnings(first, second), *data["warnings"]])]
    return _BeforeAndAfter(data, before_after.before_after_document, "measures", before_after.before_after_brief)
