"""The gate's verdicts on the stored runs of three cua-driver releases, with the overlay on. Nothing is replayed."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from costmodel import api
from costmodel._inputs.bundled import DATA

_EXPECTED = {"cua-0.32-to-0.34": ("pass", None), "cua-0.34-to-0.37": ("slower", "click")}


def run() -> Iterator[Figure]:
    for name, (verdict, call) in _EXPECTED.items():
        path = DATA / "runs" / "regress" / f"{name}.jsonl"
        data = api.compare(path).to_dict()
        measured = "{verdict}, {ratio:.3f} ({interval[0]:.3f} to {interval[1]:.3f})".format(**data)
        target = f"{verdict}, in {call}" if call else verdict
        yield Figure(name, measured, target, data["verdict"] == verdict and call in (None, data["slower_call"]))
        # The first click of an episode has no way for the cursor to travel.
        clicks = api.profile(path).spans.query("kind == 'act' and step > 1").groupby("variant")["duration_s"].median()
        yield Figure("a click on a new target (median)", "{baseline:.3f} s, then {candidate:.3f} s".format(**clicks))
