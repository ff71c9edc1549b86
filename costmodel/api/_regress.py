import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from costmodel._bundled import StrPath
from costmodel._input.model import checked
from costmodel._input.quantities import SECONDS, SHARE, Quantity
from costmodel._limits import REPEATS
from costmodel._trace.merging import files_in
from costmodel._trace.run_file import read_run
from costmodel._views.document import Block, Row
from costmodel._views.formats import Format
from costmodel._views.regression import answer, regression_document
from costmodel.api._result import Result, frame, with_ends

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._analysis.regression.stored import StoredRuns
    from costmodel._views.charts.chart import Charts

_DEFAULT_MARGIN = 0.05
_PAIRS = Quantity("give a whole number, 2 or more", least=2, whole=True)


class Comparison(Result):
    """Whether a candidate driver is slower than a baseline."""

    @property
    def verdict(self) -> Literal["slower", "pass", "inconclusive"]:
        verdict: Literal["slower", "pass", "inconclusive"] = self._data["verdict"]
        return verdict

    @property
    def ratio(self) -> float | None:
        """The candidate's device time over the baseline's. None with fewer than two timed launches of each."""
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

    def render(self, format: Format | Literal["junit"] = "table") -> str:
        """What the command prints with that `--format`."""
        if format == "junit":
            from costmodel._views.junit import as_junit

            return as_junit(self._data)
        return super().render(format)

    def _charts(self) -> "Charts":
        from costmodel._views.charts.regression import regression_charts

        return regression_charts(self._data)

    def _answer(self) -> list[str]:
        return answer(self._data)

    def _page(self) -> list[Block]:
        from costmodel._views.bases import regression_inputs

        return super()._page() + regression_inputs(self._data)

    def _rows(self) -> Sequence[Row]:
        data = self._data
        whole = {key: data[key] for key in ("verdict", "ratio", "interval", "margin")}
        times = {f"{side}_s": data[side]["device_s"] for side in ("baseline", "candidate")}
        return [with_ends(row) for row in [{"call": "all", "kind": "device", **whole, **times}, *data["calls"]]]


def _judged(
    first: "StoredRuns", second: "StoredRuns | None", names: tuple[str | None, str | None], margin: float | None
) -> Comparison:
    from costmodel._analysis.regression.stored import cautions, trial_of
    from costmodel._analysis.regression.verdict import judge

    trial = trial_of(first, second, *names)
    if margin is None:
        margin = trial.baseline.variant.settings.get("regress.margin", _DEFAULT_MARGIN)
    traces = [*first.traces, *(second.traces if second else ())]
    warnings = [warning for trace in traces for warning in trace.warnings]
    warnings += [*trial.baseline.variant.warnings, *trial.candidate.variant.warnings, *cautions(trial)]
    warnings += [warning for trace in traces for episode in trace.episodes.values() for warning in episode.warnings]
    return Comparison(judge(trial, margin) | {"warnings": [*dict.fromkeys(warnings)]}, regression_document, "calls")


def regress(
    task: StrPath,
    *,
    baseline: StrPath,
    candidate: StrPath,
    wait: str = "none",
    pairs: int | str = 12,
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
        pairs: How often each driver is launched, after one warm-up.
        margin: The slowdown to tolerate, as a share: 0.05 or "5%".
        think: Seconds for each model call, really slept, and no part of device time.
        set: Settings to change for both, or for one, as in `{"candidate.driver.overlay": True}`.

    The other arguments are those of `replay`.
    """
    from costmodel._analysis.regression.stored import StoredRuns
    from costmodel._live.replay.lineup import in_pairs
    from costmodel._live.replay.request import Request
    from costmodel._live.replay.storing import run_launches
    from costmodel._live.task import load_task

    count, share = int(checked("pairs", pairs, _PAIRS)), checked("margin", margin, SHARE)
    REPEATS.check(count, "--pairs")
    think_s, noted = checked("think", think, SECONDS), {"regress.pairs": count, "regress.margin": share}
    sources = {"baseline": baseline, "candidate": candidate}
    before, after = Request(load_task(task), [wait], think_s, set or {}, own_desktop).paired(sources, noted)
    trace = run_launches(in_pairs(before, after, count, random.Random()), out, overwrite, progress)
    return _judged(StoredRuns("the run", [trace]), None, ("baseline", "candidate"), share)


def compare(
    run: StrPath,
    other: StrPath | None = None,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    margin: float | str | None = None,
) -> Comparison:
    """Gives the verdict of `regress` from stored runs. Only launches that `regress` paired are judged as pairs.

    Args:
        run: The baseline's run file, or a folder of them. Alone, a run that holds both variants.
        other: The candidate's.
        baseline: The name of the baseline's variant, where there is a choice.
        candidate: The name of the candidate's variant.
        margin: The slowdown to tolerate. By default the one that `regress` was given, or else 5%.
    """
    from costmodel._analysis.regression.stored import StoredRuns

    def read(path: StrPath) -> StoredRuns:
        return StoredRuns(str(path), [read_run(file) for file in files_in([Path(path)])])

    share = None if margin is None else checked("margin", margin, SHARE)
    first, second = read(run), None if other is None else read(other)
    if other is not None and Path(other).samefile(run) and len(first.names) > 1:
        second = None
    return _judged(first, second, (baseline, candidate), share)
