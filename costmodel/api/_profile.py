import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._analysis.ranking import leaders, with_ratios
from costmodel._analysis.run_summary import episode_rows
from costmodel._analysis.steps import step_rows
from costmodel._bundled import StrPath
from costmodel._errors import InputError
from costmodel._files import check_writable, write_file
from costmodel._models.listing import Listing, resolve_model
from costmodel._trace.records import Trace
from costmodel._views.document import Block
from costmodel._views.export import encoder_for
from costmodel._views.run import run_document
from costmodel.api._result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._views.charts.chart import Charts


class Profile(Result):
    """Where the seconds and dollars of some episodes went."""

    def __init__(
        self, trace: Trace, steps: bool = False, detail: bool = False, other_model: Listing | None = None
    ) -> None:
        # Imported here, so that a prediction does not pay for it.
        from costmodel._analysis.profile.profiling import profile_trace

        variants = with_ratios(profile_trace(trace, other_model))
        warnings = trace.warnings + [warning for each in trace.variants.values() for warning in each.warnings]
        warnings += [warning for episode in trace.episodes.values() for warning in episode.warnings]
        data: dict[str, Any] = {
            "variants": variants,
            **leaders(variants),
            "warnings": [*dict.fromkeys(warnings)],
        }
        if steps:
            data["steps"] = step_rows(trace)
        super().__init__(data, partial(run_document, detail=detail), "steps" if steps else "variants")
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
        """Every span, with each call's cache loss and each result's cost over its life in the context."""
        return frame(self._span_rows())

    @property
    def advice(self) -> "pd.DataFrame":
        """The changes that would save most, each with its modelled saving and its assumption."""
        return frame([{"variant": each["name"], **row} for each in self._data["variants"] for row in each["advice"]])

    @property
    def failed(self) -> int:
        """How many episodes failed or were left unfinished."""
        return sum(episode.failed for episode in self._trace.episodes.values())

    def export(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Writes the spans to a `.csv`, a `.parquet`, or a `.json` file, which is a Chrome trace for Perfetto."""
        file = Path(path)
        encode = encoder_for(file)
        sources = {episode.start.source for episode in self._trace.episodes.values()}
        if file.resolve() in {Path(source).resolve() for source in sources if source}:
            raise InputError(f"{file} is one of the logs; give another name")
        check_writable(file, overwrite)
        write_file(file, encode(self._span_rows()), overwrite)

    def _charts(self) -> "Charts":
        from costmodel.api._charts import profile_charts

        return profile_charts(self._data, self._trace)

    def _answer(self) -> list[str]:
        from costmodel._views.answers import run_answer

        return run_answer(self._data)

    def _page(self) -> list[Block]:
        from costmodel._views.bases import run_inputs

        return super()._page() + run_inputs(self._data["variants"])

    def _span_rows(self) -> list[dict[str, Any]]:
        from costmodel._analysis.profile.profiling import costed_span_rows

        return costed_span_rows(self._trace)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Large logs make many objects and few cycles, so collecting as they are read only takes time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def profile(*paths: StrPath, steps: bool = False, detail: bool = False, compare_model: str | None = None) -> Profile:
    """Breaks down run files and agent logs, and says what to change.

    Args:
        paths: Run files, logs, or folders of either. The logs together form one variant, an episode each.
        steps: Also print every step. The `steps` frame is there either way.
        detail: Print a replay's breakdown too, as is always done for logs and recordings.
        compare_model: Whose current prices the advice tries. By default the same vendor's next model down.
    """
    from costmodel._logs.reading import read_paths

    try:
        other_model = resolve_model(compare_model) if compare_model else None
    except LookupError as error:
        raise InputError(str(error)) from None
    with _collector_paused():
        return Profile(read_paths([Path(path) for path in paths]), steps, detail, other_model)
