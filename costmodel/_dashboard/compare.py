"""Compare: whether a change to a driver or an agent made it better or worse."""

import shlex
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, files, sources, url
from costmodel._dashboard.choices import each_of
from costmodel._dashboard.sources import File, Source
from costmodel.api._regress import variants_of_side

_WHEN = {"baseline": "before", "candidate": "after"}
_MEASURES = {"": "the usual measure", "time": "time", "cost": "cost", "calls": "model calls", "device": "device time"}
_USUAL = "The usual measure is device time for runs of a driver, and time for logs and live agents."
_EXPECT = (
    "As What if names them, with spaces between. Their predicted saving is then set beside the real one, as by "
    "--expect."
)
_variants = lru_cache(64)(lambda source: variants_of_side(source.path))


class _Side(NamedTuple):
    run: Source
    variant: str | None
    """None for its only one, or for all of them together."""

    def __str__(self) -> str:
        return f"{self.variant} of {self.run.label}" if self.variant else self.run.label


@lru_cache(16)
def _comparison(before: _Side, after: _Side, on: str, expect: tuple[str, ...]) -> api.Comparison:
    runs = (before.run.path, None if after.run is before.run else after.run.path)
    return api.compare(*runs, baseline=before.variant, candidate=after.variant, on=on or None, expect=expect)


def show() -> None:
    with st.sidebar:
        on, expect = url.select("Judge by", "on", _MEASURES), url.every("expect")
        display.note(_USUAL)
        look = {"placeholder": "such as returns_state", "help": _EXPECT}
        url.box("Changes that you made", "expect", " ".join(expect), lambda text: {"expect": url.words(text)}, **look)
    before, after = _sides()
    if before is None or after is None or before == after:
        lacking = "Before" if before is None else "After"
        same = ["Both sides are the same run."] if before and before == after else []
        display.answer("", [*same, f"Drop the runs or logs from {lacking.lower()} the change under {lacking}."])
        return
    swapped = {"baseline_run": after.run.name, "baseline": after.variant}
    with st.sidebar:
        url.button("Swap the sides", swapped | {"candidate_run": before.run.name, "candidate": before.variant})
    with display.guarded():
        comparison = _comparison(before, after, on, expect)
        display.answer(
            f"From {before} to {after}", comparison.answer, f"{comparison.title}. That is what CI would get."
        )
        display.cautions([*comparison.warnings, *files.unread(before.run), *files.unread(after.run)])
        display.section(comparison, "main")
        display.charts(comparison, "ratio")
        display.charts(comparison, "calls", "time", "cost")
        with st.expander("More figures"):
            display.section(comparison, "detail")
    display.commands(_commands(before, after, on, expect))
    display.sharing(before.run, after.run)


def _sides() -> tuple[_Side | None, _Side | None]:
    """With neither side chosen, a bundled run is shown. Beside a run of several variants, the other is that run too."""
    among, (left, right) = sources.runs(), st.columns(2, gap="medium", border=True)
    example = "" if url.get("candidate_run") else max(name for name in among if name.startswith("regress/"))
    with left:
        first = _run("baseline", example, {})
        before = _side(first, "baseline", None) if first else None
    with right:
        # A saving that is expected is of a run that has yet to be brought in.
        holds_both = before and before.variant and not url.get("expect")
        keeping = {"baseline_run": first.name} if first else {}
        second = _run("candidate", first.name if first and holds_both else "", keeping)
        if second is None:
            return before, None
        usual = before.variant if before else None
        if second is first:
            usual = next((name for name in _variants(second)[0] if name != usual), None)
        return before, _side(second, "candidate", usual)


def _run(role: str, default: str, keeping: url.Changes) -> Source | None:
    title, key = _WHEN[role].capitalize(), f"{role}_run"
    files.drop_box(f"**{title}**: drop any number of runs or logs", role, partial(_admit, role))
    return sources.pick(
        f"Runs {_WHEN[role]} the change", key, sources.runs(), default, lambda new: {**keeping, key: new, role: None}
    )


def _admit(role: str, dropped: Sequence[File]) -> list[str]:
    """All that is dropped together is one side, and is named for that side."""
    loaded, when = sources.visitor().files, _WHEN[role]
    source = sources.new_source(dropped, sources.unused(when, "{}-{}", {each.word for each in loaded.values()}))
    source.label += "" if dropped[1:] else f" ({when})"
    try:
        source, awaited = files.keep(files.read_as(source, ["run"]))
    except api.InputError as refusal:
        return [str(refusal)]
    old = sources.runs().get(url.get(f"{role}_run"))
    instead = f", in place of {old.label}, which stays in the menu" if old and old is not source else ""
    st.toast(display.literal(f"Loaded {source.label} as the side {when} the change{instead}."))
    if not (awaited and url.get(f"{role}_run") == source.name):
        url.put({f"{role}_run": source.name, role: None})
    return []


def _side(run: Source, role: str, default: str | None) -> _Side:
    names, pooled = _variants(run)
    if not names[1:]:
        return _Side(run, None)
    options = ({"": "all together"} if pooled else {}) | each_of(names)
    return _Side(run, url.select(f"Variant {_WHEN[role]} the change", role, options, default) or None)


def _commands(before: _Side, after: _Side, on: str, expect: Sequence[str]) -> list[str]:
    runs = {"before": before.run} | ({} if after.run is before.run else {"after": after.run})
    alike = len({run.word for run in runs.values()}) < len(runs)
    paths = {f"{when}/{run.word}" if alike else run.word: run for when, run in runs.items()}
    notes = [f"# {path} is {run.label}" for path, run in paths.items() if alike]
    flags = [f"--{role}={side.variant}" for role, side in zip(_WHEN, (before, after), strict=True) if side.variant]
    flags += [*(["--on", on] if on else []), *(word for change in expect for word in ("--expect", change))]
    return [*notes, shlex.join(["costmodel", "compare", *paths, *flags])]
