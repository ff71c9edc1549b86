from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._bundled import StrPath
from costmodel._errors import InputError
from costmodel._files import check_writable, write_file
from costmodel._views.calibration import calibration_document
from costmodel.api._report import report
from costmodel.api._result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._views.charts.chart import Charts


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


def calibrate(*paths: StrPath, out: StrPath | None = None, overwrite: bool = False) -> Calibration:
    """Fits a scenario to run files or agent logs. A replay under `until` gives the best one.

    Args:
        paths: Run files, logs, or folders of them. Each task and driver among them becomes a variant.
        out: Where to write the scenario.
        overwrite: Replace `out` if it exists.
    """
    from costmodel._analysis.calibration.from_logs import fit_logged
    from costmodel._analysis.calibration.from_replays import fit_replayed, is_replay, same_setup
    from costmodel._logs.reading import read_paths
    from costmodel._scenario.writing import as_yaml

    if out:
        if any(Path(out).resolve() == Path(path).resolve() for path in paths):
            raise InputError(f"{out} is one of the inputs; give the scenario another name")
        check_writable(Path(out), overwrite)
    trace = read_paths([Path(path) for path in paths])
    fits = {name: fit_logged(trace, name) for name, variant in trace.variants.items() if not is_replay(variant)}
    warnings = list(trace.warnings)
    for group in same_setup(filter(is_replay, trace.variants.values())):
        name = f"{group[0].task} on {group[0].driver}"
        name = f"{name} ({len(fits) + 1})" if name in fits else name
        fits[name], notes = fit_replayed(trace, group)
        warnings += notes

    if len(fits) == 1:
        ((name, content),) = fits.items()
        content = {"title": f"Calibrated from {name}"} | content
    else:
        variants = {name: {k: v for k, v in fit.items() if k not in ("title", "about")} for name, fit in fits.items()}
        content = {"title": f"Calibrated from {len(fits)} set-ups", "variants": variants}
    predicted = report(content).to_dict()
    if out:
        write_file(Path(out), as_yaml(content), overwrite)
    data = {
        "variants": [each | {"name": name} for name, each in zip(fits, predicted["variants"], strict=True)],
        "scenario": content,
        "out": out and str(out),
        "warnings": list(dict.fromkeys(warnings + predicted["warnings"])),
    }
    return Calibration(data, calibration_document, "variants")
