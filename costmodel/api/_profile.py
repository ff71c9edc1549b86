from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._analysis.ranking import leaders, with_ratios
from costmodel._analysis.run_summary import episode_rows, span_rows, summarize_trace
from costmodel._analysis.steps import step_rows
from costmodel._bundled import StrPath
from costmodel._trace.merging import read_runs
from costmodel._trace.records import Trace
from costmodel._views.run import run_document
from costmodel.api._result import Result, frame

if TYPE_CHECKING:
    import pandas as pd


class Profile(Result):
    """Where the seconds and dollars of some episodes went."""

    def __init__(self, trace: Trace, steps: bool = False) -> None:
        variants = with_ratios(summarize_trace(trace))
        warnings = trace.warnings + [warning for each in trace.variants.values() for warning in each.warnings]
        warnings += [event.detail["text"] for episode in trace.episodes.values() for event in episode.named("warning")]
        data: dict[str, Any] = {
            "variants": variants,
            **leaders(variants),
            "warnings": [*dict.fromkeys(warnings)],
        }
        if steps:
            data["steps"] = step_rows(trace)
        super().__init__(data, run_document, "steps" if steps else "variants")
        self._trace = trace

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each variant, indexed by its name: means over the episodes that did not fail."""
        return frame(self._data["variants"], "name")

    @property
    def episodes(self) -> "pd.DataFrame":
        return frame(episode_rows(self._trace))

    @property
    def steps(self) -> "pd.DataFrame":
        return frame(step_rows(self._trace))

    @property
    def spans(self) -> "pd.DataFrame":
        return frame(span_rows(self._trace))

    @property
    def failed(self) -> int:
        """How many episodes failed or were left unfinished."""
        return sum(episode.failed for episode in self._trace.episodes.values())


def profile(*paths: StrPath, steps: bool = False) -> Profile:
    """Breaks down run files.

    Args:
        paths: Run files, or folders of them.
        steps: Also print every step. The `steps` frame is there either way.
    """
    return Profile(read_runs([Path(path) for path in paths]), steps)
