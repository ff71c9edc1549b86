import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import check_writable, write_file
from costmodel._profile.budgets import ProfileBudget
from costmodel._profile.export import costed_span_rows, encoder_for
from costmodel._profile.profiling import ProfileData, episode_rows, profile_trace
from costmodel._profile.steps import step_rows
from costmodel._profile.wording import episode_names, run_document, run_sections, worst_steps
from costmodel._trace.records import Trace
from costmodel.api._result import frame, plain
from costmodel.api._sources import RunResult

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


def _charts(data: ProfileData, trace: Trace) -> "Charts":
    from costmodel._profile.variant_charts import profile_charts

    return profile_charts(data, trace)


class Profile(RunResult[ProfileData]):
    """Where the seconds and dollars of some episodes went."""

    def __init__(
        self,
        trace: Trace,
        steps: bool = False,
        detail: bool = False,
        *,
        other_model: str | None = None,
        budgets: Sequence[ProfileBudget] = (),
        sources: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`sources` has, for each variant, how a command would be given its runs."""
        data = profile_trace(trace, budgets, other_model)
        for variant in data.variants:
            for advice in variant.advice if (words := (sources or {}).get(variant.name)) else ():
                advice.command = shlex.join(["costmodel", "whatif", *(words or ()), "--change", advice.spelling])
        if steps:
            data.steps = step_rows(trace)
        document, charts = partial(run_document, trace=trace), partial(_charts, trace=trace)
        rows, sections = "steps" if steps else "variants", partial(run_sections, trace=trace)
        super().__init__(data, document, rows, charts, in_detail=detail or steps, sections=sections)
        self._trace = trace

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each variant, indexed by its name: means over all of its episodes."""
        return frame(self.data.variants, "name")

    @property
    def episodes(self) -> "pd.DataFrame":
        return frame(episode_rows(self._trace))

    @property
    def steps(self) -> "pd.DataFrame":
        return frame(step_rows(self._trace))

    @property
    def episode_names(self) -> dict[int, str]:
        """By number: the name of each episode's log, or else of its variant."""
        return episode_names(self._trace)

    @property
    def slowest_step(self) -> tuple[int, int] | None:
        """Its episode and its number. The wait for a person is not counted."""
        step = worst_steps(self.data.steps or step_rows(self._trace), self.data.variants).slowest
        return (step["episode"], step["step"]) if step else None

    @property
    def spans(self) -> "pd.DataFrame":
        """Every span, with each call's cache loss and each result's cost over its life in the context."""
        return frame(costed_span_rows(self._trace))

    @property
    def advice(self) -> "pd.DataFrame":
        """The changes that would save most, each with its modelled saving and its assumption."""
        return frame([{"variant": each.name, **plain(row)} for each in self.data.variants for row in each.advice])

    @property
    def failed(self) -> int:
        """How many episodes failed or were left unfinished."""
        return sum(episode.failed for episode in self._trace.episodes.values())

    @property
    def within_budget(self) -> bool:
        """Whether every budget is met. True if none was given."""
        return all(check.met for check in self.data.budgets or ())

    def export(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Writes the spans to a `.csv`, a `.parquet`, or a `.json` file, which is a Chrome trace for Perfetto."""
        file = Path(path)
        encode = encoder_for(file)
        sources = {episode.start.source for episode in self._trace.episodes.values()}
        if file.resolve() in {Path(source).resolve() for source in sources if source}:
            raise InputError(f"{file} is one of the logs; give another name")
        check_writable(file, overwrite)
        write_file(file, encode(costed_span_rows(self._trace)), overwrite)
