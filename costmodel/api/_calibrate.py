from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import check_writable, write_file
from costmodel._predict.calibration_wording import CalibrationData, Tried, calibration_document
from costmodel._predict.sensitivity import scaled
from costmodel._scenario.layers import Given, flatten, overlay
from costmodel._scenario.loading import load_scenario
from costmodel._scenario.provenance import understood
from costmodel._scenario.writing import as_yaml, content_of
from costmodel._show.document import Row
from costmodel._trace.episodes import figure
from costmodel._whatif.base import Change
from costmodel._whatif.calls import ReturnsState
from costmodel._whatif.changes import parse_changes
from costmodel._whatif.savings import Savings
from costmodel.api._report import report
from costmodel.api._result import Result, frame
from costmodel.api._sources import Source, read, split

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


class Calibration(Result[CalibrationData]):
    """A scenario fitted to episodes."""

    @property
    def scenario(self) -> dict[str, Any]:
        """The content of the scenario file. `report`, `sweep` and `tune` take it as it is."""
        content: dict[str, Any] = self.to_dict()["scenario"]
        return content

    @property
    def variants(self) -> "pd.DataFrame":
        """What the scenario predicts, unchanged."""
        return frame(self.data.variants, "name")


def _charts(data: CalibrationData) -> "Charts":
    from costmodel._predict.charts import calibration_charts

    return calibration_charts(data)


def _with_change(fit: Row, change: Change) -> tuple[Row, Row]:
    """The scenario as it was fitted, and with the change written as its own setting."""
    if not (change.settings() or change.factors()):
        raise InputError(
            f"--what-if {change}: a scenario has no setting for that; costmodel whatif works it out on the run itself"
        )
    plain = {key: value for key, value in fit.items() if key not in ("title", "about")}
    (variant,) = load_scenario(plain).variants
    assumed = Given(None, "assumed", change.what)
    multiplied = {
        key: assumed._replace(value=scaled(understood(variant, key), factor, key))
        for ending, factor in change.factors().items()
        for key in variant.layer
        if key.endswith(ending)
    }
    layer = overlay(variant.layer, flatten(change.settings(), "--what-if", assumed)) | multiplied
    return plain, content_of(replace(variant, layer=layer))


def calibrate(
    *paths: Source,
    out: StrPath | None = None,
    overwrite: bool = False,
    what_if: str | None = None,
    model: str | None = None,
) -> Calibration:
    """Fits a scenario to run files or agent logs. A replay under `until` gives the best one.

    Args:
        paths: What `profile` takes. Each task and driver among them becomes a variant.
        out: Where to write the scenario.
        overwrite: Replace `out` if it exists.
        what_if: A change, as `whatif` takes it. A second variant has it as the scenario's own setting.
        model: The model of the logged calls that name none.
    """
    from costmodel._predict.from_logs import fit_logged
    from costmodel._predict.from_replays import fit_replayed, is_replay, same_setup
    from costmodel._predict.validation import own_misses

    if out:
        if any(Path(out).resolve() == Path(path).resolve() for path in split(paths)[0]):
            raise InputError(f"{out} is one of the inputs; give the scenario another name")
        check_writable(Path(out), overwrite)
    trace = read(paths, model)
    changes = {
        name: parse_changes([what_if], Savings(trace, name).measured)[0]
        for name in trace.variants
        if what_if and trace.episodes_of(name)
    }
    fits, fitted_to, warnings = {}, {}, list(trace.warnings)
    for name, variant in trace.variants.items():
        if not is_replay(variant):
            (fits[name], cautions), fitted_to[name] = (
                fit_logged(trace, name, isinstance(changes.get(name), ReturnsState)),
                name,
            )
            warnings += [f"the scenario of {name}: {caution}" for caution in cautions]
    for group in same_setup(filter(is_replay, trace.variants.values())):
        name = f"{group[0].task} on {group[0].driver}"
        name = f"{name} ({len(fits) + 1})" if name in fits else name
        fits[name], notes = fit_replayed(trace, group)
        fitted_to |= {variant.name: name for variant in group}
        warnings += notes + own_misses(trace, group, fits[name])

    variants: dict[str, Row] = {}
    for name, change in changes.items():
        as_run = {"wait": trace.variants[name].policy} if is_replay(trace.variants[name]) else {}
        variants[name], variants[f"{name}, {change.name}"] = _with_change(fits[fitted_to[name]] | as_run, change)
    if changes:
        content: Row = {"title": f"What if: {next(iter(changes.values())).what}", "variants": variants}
    elif len(fits) == 1:
        ((name, fit),) = fits.items()
        content = {"title": f"Calibrated from {name}"} | fit
    else:
        variants = {name: {k: v for k, v in fit.items() if k not in ("title", "about")} for name, fit in fits.items()}
        content = {"title": f"Calibrated from {len(fits)} set-ups", "variants": variants}
    predicted = report(content).data
    if out:
        write_file(Path(out), as_yaml(dict(content)), overwrite)
    for name, each in zip(variants or fits, predicted.variants, strict=True):
        each.name = name
    tried = [
        Tried(name, str(change), _less(before.time_s, after.time_s), _less(before.cost_usd, after.cost_usd))
        for (name, change), before, after in zip(
            changes.items(), predicted.variants[::2], predicted.variants[1::2], strict=False
        )
    ]
    warnings += [
        f"{each.change} changes nothing in the scenario of {each.variant}"
        for each in tried
        if not (each.saves_s or each.saves_usd)
    ]
    data = CalibrationData(
        tried,
        predicted.variants,
        content,
        str(out) if out else None,
        list(dict.fromkeys(warnings + predicted.warnings)),
    )
    return Calibration(data, calibration_document, "variants", _charts)


def _less(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else figure(before - after)
