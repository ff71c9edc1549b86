import gc
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from costmodel._compare.ranking import leaders, with_ratios
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import check_writable, write_file
from costmodel._models.listing import Listing, resolve_model
from costmodel._profile.budgets_wording import budget_blocks
from costmodel._profile.export import encoder_for
from costmodel._profile.run_brief import run_brief
from costmodel._profile.run_summary import episode_rows
from costmodel._profile.run_wording import episode_names, run_document
from costmodel._profile.steps import step_rows
from costmodel._progress import reporting_to
from costmodel._show.document import Block, Note, Row, as_shown
from costmodel._show.formats import Format
from costmodel._trace.records import Trace
from costmodel.api._result import Result, frame, several

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._profile.budgets import BudgetCheck
    from costmodel._show.chart import Charts


def _command(advice: Row, arguments: Sequence[str] | None) -> str | None:
    """The one that tries the advice. None for a run that is in no file."""
    if not arguments:
        return None
    change = f"model={advice['model']}" if advice["model"] else advice["change"]
    return shlex.join(["costmodel", "calibrate", *arguments, "--what-if", change, "--out", f"{advice['change']}.yaml"])


class Profile(Result):
    """Where the seconds and dollars of some episodes went."""

    def __init__(
        self,
        trace: Trace,
        steps: bool = False,
        detail: bool = False,
        other_model: Listing | None = None,
        *,
        _sources: Mapping[str, Sequence[str]] | None = None,
        _budgets: Sequence["BudgetCheck"] = (),
    ) -> None:
        # Imported here, so that a prediction does not pay for it.
        from costmodel._profile.profiling import profile_trace

        variants = with_ratios(profile_trace(trace, other_model))
        for variant in variants:
            for advice in variant["advice"]:
                advice["command"] = _command(advice, (_sources or {}).get(variant["name"]))
        warnings = trace.warnings + [warning for each in trace.variants.values() for warning in each.warnings]
        warnings += [warning for episode in trace.episodes.values() for warning in episode.warnings]
        data: dict[str, Any] = {
            "variants": variants,
            **leaders(variants),
            "warnings": [*dict.fromkeys(warnings)],
        }
        if _budgets:
            data["budgets"] = list(_budgets)
        if steps:
            data["steps"] = step_rows(trace)
        super().__init__(data, run_document, "steps" if steps else "variants", run_brief)
        self._trace, self._detail = trace, detail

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

    @property
    def within_budget(self) -> bool:
        """Whether every budget is met. True if none was given."""
        return all(check["met"] for check in self._data.get("budgets", []))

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
        from costmodel._profile.answers import run_answer
        from costmodel._profile.worst_steps import worst_steps

        worst = worst_steps(self._data.get("steps") or step_rows(self._trace), self._data["variants"])
        starts = [structs.asdict(episode.start) for episode in self._trace.episodes.values()]
        return run_answer(self._data, worst, episode_names(starts))

    def _document(self, detail: bool = False) -> list[Block]:
        data = as_shown(self._data)
        return budget_blocks(data.get("budgets", [])) + run_document(data, detail or self._detail)

    def _render(self, format: Format, width: int | None, detail: bool = False) -> str:
        return super()._render(format, width, detail or self._detail)

    def _page(self) -> list[Block]:
        from costmodel._profile.bases import run_inputs

        shown = [block for block in super()._page() if not (isinstance(block, Note) and block.commands)]
        return shown + run_inputs(self._data["variants"])

    def _span_rows(self) -> list[dict[str, Any]]:
        from costmodel._profile.profiling import costed_span_rows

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


def listing_of(name: str | None) -> Listing | None:
    try:
        return resolve_model(name) if name else None
    except LookupError as error:
        raise InputError(str(error)) from None


def profile(
    *paths: StrPath,
    steps: bool = False,
    detail: bool = False,
    compare_model: str | None = None,
    model: str | None = None,
    by_folder: bool = False,
    budget: str | Sequence[str] = (),
    progress: Callable[[str, bool], None] | None = None,
) -> Profile:
    """Breaks down run files and agent logs, and says what to change.

    Args:
        paths: Run files, logs, or folders of either. The logs together form one variant, an episode each.
        steps: Also print every step. The `steps` frame is there either way.
        detail: Print every table, and not only what fits a screen.
        compare_model: Whose current prices the advice tries. By default the same vendor's next model down.
        model: The model of the logged calls that name none, as in `codex exec --json`.
        by_folder: Make each path a variant of its own, or each folder in it if there is only one path.
        budget: Limits such as `mean_cost=0.20` or `p95_time=30s`. `within_budget` says whether all are met.
        progress: Called during a long read with a line of text, and whether that line should last.
    """
    from costmodel._logs.reading import read_by_folder, read_paths
    from costmodel._profile.budgets import check_budgets, parse_budget

    budgets, other_model = [parse_budget(text) for text in several(budget)], listing_of(compare_model)
    listing_of(model)
    given = [Path(path) for path in paths]
    with _collector_paused(), reporting_to(progress):
        trace, folders = read_by_folder(given, model) if by_folder else (read_paths(given, model), {})
        flags = ["--model", model] if model else []
        sources = {name: [*map(str, [folders[name]] if folders else given), *flags] for name in trace.variants}
        checks = check_budgets(trace, budgets) if budgets else []
        return Profile(trace, steps, detail, other_model, _sources=sources, _budgets=checks)
