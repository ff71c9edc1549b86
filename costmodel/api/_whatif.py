from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import TOKENS
from costmodel._show.document import Record
from costmodel._trace.merging import pooled
from costmodel._whatif.changes import parse_changes
from costmodel._whatif.report import Option as Option
from costmodel._whatif.report import WhatIfData, options, what_if, whatif_charts, whatif_document, whatif_sections
from costmodel._whatif.savings import MeanEpisode, Savings
from costmodel.api._result import frame, plain, several
from costmodel.api._sources import RunResult, Source, collector_paused, read

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


class WhatIf(RunResult[WhatIfData]):
    """What some changes would do to a run. `before` is measured, and every other figure is modelled."""

    def __init__(
        self, savings: Savings, changes: Sequence[str], tasks_a_day: float | str | None, warnings: list[str]
    ) -> None:
        tasks = None if tasks_a_day is None else checked("tasks_a_day", tasks_a_day, TOKENS)
        data = what_if(savings, parse_changes(changes, savings.measured), tasks, warnings)
        super().__init__(data, whatif_document, _rows, partial(_charts, savings=savings), sections=whatif_sections)
        self._savings, self._trace = savings, savings.trace

    @property
    def before(self) -> MeanEpisode:
        """The `time_s`, `cost_usd` and `model_calls` of a mean episode, as measured."""
        return self.data.before

    @property
    def after(self) -> MeanEpisode:
        """The same with the changes, or with the best combination if none was asked for."""
        return self.data.after

    @property
    def break_even_calls(self) -> float | None:
        """How many more model calls an episode may take before the saving is gone."""
        return self.data.break_even_calls

    @property
    def ranking(self) -> "pd.DataFrame":
        """A row for each change on its own, the best first, indexed by its name. Empty if changes were asked for."""
        return frame(self.data.ranking, "change")

    @property
    def options(self) -> list[Option]:
        """Every change that there is, those of the ranking first, each with a `value` to start from and an `about`."""
        return options(self.data)

    def with_changes(self, change: str | Sequence[str] = (), *, tasks_a_day: float | str | None = None) -> "WhatIf":
        """Other changes on the same run, without reading it again."""
        return WhatIf(self._savings, several(change), tasks_a_day, self._savings.trace.all_warnings())


def _rows(data: WhatIfData) -> Sequence[Record]:
    """The changes together, and then each ranked one."""
    figures = {key: getattr(data, key) for key in ("saves_s", "saves_usd", "saves_calls", "break_even_calls")}
    names = " ".join(made.change + f"={made.value}" * bool(made.value) for made in data.changes if made.applies)
    ranked = [plain(each) | {"change": each.spelling, "before": data.before} for each in data.ranking]
    return [{"change": names, "before": data.before, "after": data.after, **figures}, *ranked]


def _charts(data: WhatIfData, savings: Savings) -> "Charts":
    from costmodel._profile.variant_charts import bill_charts

    return bill_charts(savings) | whatif_charts(data)


def whatif(
    *paths: Source,
    change: str | Sequence[str] = (),
    tasks_a_day: float | str | None = None,
    variant: str | None = None,
    model: str | None = None,
) -> WhatIf:
    """Works out what changes would save, on a run's own calls.

    Args:
        paths: What `profile` takes. The logs and recordings of an agent are pooled.
        change: Changes such as `returns_state` or `keep_screenshots=3`, which apply together. With none, it ranks those
            that apply and gives the best combination.
        tasks_a_day: Also give the saving in a month of 30 days.
        variant: Which one, where a run holds several, such as a replay's waits. By default the first.
        model: The model of the logged calls that name none.
    """
    with collector_paused():
        trace = read(paths, model)
        if variant is not None and variant not in trace.variants:
            raise InputError(f"--variant is {variant}; {suggest(variant, trace.variants)}")
        chosen = [each for name, each in trace.variants.items() if variant in (None, name) and trace.episodes_of(name)]
        if not chosen:
            raise InputError(f"{variant or 'the run'} has no episode")
        warnings = trace.all_warnings()
        if chosen[1:] and any(each.origin not in ("log", "agent recording") for each in chosen):
            others = ", ".join(each.name for each in chosen[1:])
            warnings, chosen = (
                [*warnings, f"this is of {chosen[0].name}; give --variant for another: {others}"],
                chosen[:1],
            )
        pool = pooled([(trace, each) for each in chosen])
        pool.warnings = warnings
        return WhatIf(Savings(pool, chosen[0].name), several(change), tasks_a_day, warnings)
