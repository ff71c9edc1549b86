from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._predict.calibration_wording import validation_document
from costmodel._predict.validation import ValidationData, validate_trace
from costmodel._trace.merging import read_runs
from costmodel._waits.policies import parse_policy
from costmodel.api._replay import replay
from costmodel.api._result import Result, frame, several
from costmodel.api._sources import Source, split

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts

_USUAL_WAITS = ("none", "fixed:1", "arc", "cua", "phoneshell")


class Validation(Result[ValidationData]):
    """Predictions beside measurements."""

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each policy that calibration never saw, indexed by its name."""
        return frame(self.data.variants, "name")

    @property
    def within(self) -> bool:
        """Whether every prediction is within the tolerance."""
        return self.data.within


def validate(
    task: Source,
    *,
    driver: StrPath | Sequence[StrPath] = "browser",
    wait: str | Sequence[str] = (),
    think: float | str | None = None,
    repeat: int | str = 1,
    model: str | None = None,
    set: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    own_desktop: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Validation:
    """Replays a task under `until` and other policies, and predicts the others from the `until` episodes alone.

    Args:
        task: A task, or a run, which is judged without replaying: a `.jsonl` file, a folder of them, or a result.
        wait: The policies to predict. By default none, fixed:1, arc, cua and phoneshell.

    The other arguments are those of `replay`.
    """
    from costmodel._evidence.load import busy_warnings

    paths, traces = split([task])
    given = Path(*paths)
    if traces or given.suffix.lower() == ".jsonl" or (given.is_dir() and any(given.glob("*.jsonl"))):
        if wait or think is not None or model or set or out or own_desktop or (driver, str(repeat)) != ("browser", "1"):
            raise InputError(
                f"{given if paths else 'that'} is a stored run, which takes no settings; give a task to "
                "replay with them"
            )
        trace = traces[0] if traces else read_runs([given])
        warnings = trace.warnings
    else:
        unseen = [each for each in several(wait) or _USUAL_WAITS if not parse_policy(each).needs_expect]
        if not unseen:
            raise InputError("until is what the prediction is made from; give --wait with another policy")
        busy = busy_warnings()
        run = replay(
            paths[0],
            driver=driver,
            wait=["until", *unseen],
            think=think,
            repeat=repeat,
            model=model,
            set=set,
            out=out,
            overwrite=overwrite,
            own_desktop=own_desktop,
            progress=progress,
        )
        trace, warnings = run._trace, run.warnings + (busy or busy_warnings())
    data = validate_trace(trace)
    data.warnings = warnings + data.warnings
    return Validation(data, validation_document, "variants", _charts)


def _charts(data: ValidationData) -> "Charts":
    from costmodel._evidence.agreement_charts import validation_charts

    return validation_charts(data)
