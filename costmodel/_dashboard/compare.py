"""Compare: whether a change to a driver or an agent made it better or worse."""

import re
import shlex
from typing import NamedTuple

import streamlit as st

from costmodel._dashboard import display, results, sources, url
from costmodel._dashboard.choices import each_of
from costmodel._dashboard.sources import Source

_USUAL = "usual"
_MEASURES = {
    _USUAL: "the usual measure",
    "time": "time",
    "cost": "cost",
    "calls": "model calls",
    "device": "device time",
}
_ABOUT = "The usual measure is device time for runs of a driver, and time for logs and live agents."


class _Compared(NamedTuple):
    run: Source
    variant: str

    def __str__(self) -> str:
        return f"{self.variant} of {self.run.label}" if results.variant_names(self.run)[1:] else self.run.label


def show() -> None:
    with st.sidebar:
        if (sides := _sides()) is None:
            return
        before, after = sides
        swapped = {"baseline_run": after.run.name, "baseline": after.variant}
        swapped |= {"candidate_run": before.run.name, "candidate": before.variant}
        st.button("Swap them", on_click=url.put, args=[swapped])
        on = url.select("Judge by", "on", _MEASURES)
        display.note(_ABOUT)
    runs = (before.run,) if after.run is before.run and after != before else (before.run, after.run)
    comparison = results.comparison(runs, before.variant, after.variant, None if on == _USUAL else on)
    first, *others = comparison.answer
    lines = [*re.split(r"(?<=\.) (?=The )", first, maxsplit=1), *others]
    display.answer(f"From {before} to {after}", lines, f"The verdict that CI would get: {comparison.verdict}.")
    display.cautions(comparison.warnings)
    display.charts(comparison, "ratio")
    display.charts(comparison, "calls", "time", "cost")
    with st.expander("Every figure"):
        display.document(comparison)
    flags = [f"--{role}={side.variant}" for role, side in zip(("baseline", "candidate"), sides, strict=True)]
    words = ["costmodel", "compare", *(run.word for run in runs), *flags, *([] if on == _USUAL else ["--on", on])]
    folders = [f"# {run.word} is a folder with the files of {run.label}" for run in runs if run.paths[1:]]
    display.commands([*dict.fromkeys(folders), shlex.join(words)])
    display.sharing(before.run.shareable and after.run.shareable)


def _sides() -> tuple[_Compared, _Compared] | None:
    among = sources.runs(results.can_compare)
    newest = max(name for name in among if name.startswith("regress/"))
    first = sources.pick(
        "Baseline, before the change",
        "baseline_run",
        among,
        newest,
        lambda new: {"baseline_run": new, "baseline": None},
    )
    if first is None:
        return None
    names = results.variant_names(first)
    before = _side(first, "Baseline's variant", "baseline", names[0])
    second = sources.pick(
        "Candidate, after it",
        "candidate_run",
        among,
        first.name if names[1:] else None,
        lambda new: {"baseline_run": first.name, "candidate_run": new, "candidate": None},
    )
    if second is None:
        if "candidate_run" not in st.query_params:
            display.ask(f"{first.label} is the baseline.", "Upload or choose the candidate: the run after the change.")
        return None
    another = next((name for name in names if name != before.variant), before.variant)
    return before, _side(second, "Candidate's variant", "candidate", another if second is first else before.variant)


def _side(run: Source, label: str, key: str, default: str) -> _Compared:
    names = results.variant_names(run)
    return _Compared(run, url.select(label, key, each_of(names), default) if names[1:] else names[0])
