from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import check_writable, write_file
from costmodel._predict.calibration_wording import calibration_document
from costmodel._trace.records import Trace
from costmodel.api._profile import listing_of
from costmodel.api._report import report
from costmodel.api._result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


class Calibration(Result):
    """A scenario fitted to episodes."""

    @property
    def scenario(self) -> dict[str, Any]:
        """The content of the scenario file. `report`, `sweep` and `tune` take it as it is."""
        content: dict[str, Any] = self.to_dict()["scenario"]
        return content

    @property
    def variants(self) -> "pd.DataFrame":
        """What the scenario predicts, unchanged."""
        return frame(self._data["variants"], "name")

    def _charts(self) -> "Charts":
        from costmodel.api._charts import calibration_charts

        return calibration_charts(self._data)


def _with_what_if(
    trace: Trace, fits: dict[str, dict[str, Any]], asked: str
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """A scenario with a pair of variants for each of the trace's that has this advice, and what each pair tries."""
    from costmodel._predict.what_if import what_if
    from costmodel._profile.profiling import profile_trace

    change, _, model = (part.strip() for part in asked.partition("="))
    change = change.lower().replace("-", "_")
    profiles = profile_trace(trace, listing_of(model))
    variants, tried = {}, []
    for profile in profiles:
        for advice in (each for each in profile["advice"] if each["change"] == change and profile["name"] in fits):
            name = profile["name"]
            fit = {key: value for key, value in fits[name].items() if key not in ("title", "about")}
            fit |= {"wait": profile["policy"]} if profile["origin"] == "replay" else {}
            variants[name], variants[f"{name}, {change}"] = what_if(fit, advice)
            tried.append({"variant": name, "advice": advice})
    if not tried:
        offered = dict.fromkeys(each["change"] for profile in profiles for each in profile["advice"])
        raise InputError(
            f"--what-if {asked}: profile gives no such advice here; it gives {', '.join(offered) or 'none'}"
        )
    return {"title": f"What if: {tried[0]['advice']['what']}", "variants": variants}, tried


def calibrate(
    *paths: StrPath,
    out: StrPath | None = None,
    overwrite: bool = False,
    what_if: str | None = None,
    model: str | None = None,
) -> Calibration:
    """Fits a scenario to run files or agent logs. A replay under `until` gives the best one.

    Args:
        paths: Run files, logs, or folders of them. Each task and driver among them becomes a variant.
        out: Where to write the scenario.
        overwrite: Replace `out` if it exists.
        what_if: The `change` of a piece of `profile`'s advice, or `model=NAME`. It becomes a second variant.
        model: The model of the logged calls that name none.
    """
    from costmodel._logs.reading import read_paths
    from costmodel._predict.from_logs import fit_logged
    from costmodel._predict.from_replays import fit_replayed, is_replay, same_setup
    from costmodel._predict.validation import own_misses
    from costmodel._scenario.writing import as_yaml

    if out:
        if any(Path(out).resolve() == Path(path).resolve() for path in paths):
            raise InputError(f"{out} is one of the inputs; give the scenario another name")
        check_writable(Path(out), overwrite)
    trace = read_paths([Path(path) for path in paths], model)
    fits, fitted_to, warnings = {}, {}, list(trace.warnings)
    for name, variant in trace.variants.items():
        if not is_replay(variant):
            (fits[name], cautions), fitted_to[name] = fit_logged(trace, name), name
            warnings += [f"the scenario of {name}: {caution}" for caution in cautions]
    for group in same_setup(filter(is_replay, trace.variants.values())):
        name = f"{group[0].task} on {group[0].driver}"
        name = f"{name} ({len(fits) + 1})" if name in fits else name
        fits[name], notes = fit_replayed(trace, group)
        fitted_to |= {variant.name: name for variant in group}
        warnings += notes + own_misses(trace, group, fits[name])

    tried: list[dict[str, Any]] = []
    names = list(fits)
    if what_if:
        content, tried = _with_what_if(trace, {name: fits[fit] for name, fit in fitted_to.items()}, what_if)
        names = list(content["variants"])
    elif len(fits) == 1:
        ((name, content),) = fits.items()
        content = {"title": f"Calibrated from {name}"} | content
    else:
        variants = {name: {k: v for k, v in fit.items() if k not in ("title", "about")} for name, fit in fits.items()}
        content = {"title": f"Calibrated from {len(fits)} set-ups", "variants": variants}
    predicted = report(content).to_dict()
    if out:
        write_file(Path(out), as_yaml(content), overwrite)
    for each, before, after in zip(tried, predicted["variants"][::2], predicted["variants"][1::2], strict=False):
        for key, measure in (("saves_s", "time_s"), ("saves_usd", "cost_usd")):
            each[key] = None if None in (before[measure], after[measure]) else before[measure] - after[measure]
            advised = each["advice"][key]
            if advised and each[key] is not None and abs(each[key] / advised - 1) > 0.05:
                warnings.append(
                    f"{each['variant']}: the scenario saves {each[key]:.4g} of {measure}, and the measured calls "
                    f"{advised:.4g}; a scenario cannot express all of this change, so trust the profile's figure"
                )
    data = {
        "what_if": tried,
        "variants": [each | {"name": name} for name, each in zip(names, predicted["variants"], strict=True)],
        "scenario": content,
        "out": out and str(out),
        "warnings": list(dict.fromkeys(warnings + predicted["warnings"])),
    }
    return Calibration(data, calibration_document, "variants")
