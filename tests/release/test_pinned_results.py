"""The JSON of the bundled scenarios and runs stays as it is. Keys may be added, and sentences reworded.

After correcting a result on purpose, pin it again with `python -m tests.release.test_pinned_results NAME...`.
"""

import json
import sys
from functools import partial
from pathlib import Path

import pytest

from costmodel import api
from tests.release.markdown import ROOT

PINNED = Path(__file__).with_name("pinned")
SCENARIOS = sorted(ROOT.glob("scenarios/*.yaml"))
RUNS = sorted(ROOT.glob("data/runs/*.jsonl"))
RESULTS = {
    **{f"report-{path.stem}": partial(api.report, path.stem) for path in SCENARIOS},
    **{f"profile-{path.stem}": partial(api.profile, path) for path in [*RUNS, *ROOT.glob("data/runs/drivers/*")]},
    **{f"validate-{path.stem}": partial(api.validate, path) for path in RUNS},
    **{f"compare-{path.stem}": partial(api.compare, path) for path in ROOT.glob("data/runs/regress/*")},
    "score-driver-bench": partial(api.score, "driver-bench"),
}


def figures(value, path=""):
    """Each number, truth value and single word, by its path."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from figures(inner, f"{path}/{key}")
    elif not (isinstance(value, str) and (" " in value or "/" in value)):
        yield path, value


def without_prose(value):
    if isinstance(value, dict):
        return {key: without_prose(inner) for key, inner in value.items() if any(figures(inner))}
    if isinstance(value, list):
        return [without_prose(inner) if any(figures(inner)) else [] for inner in value]
    return float(f"{value:.9g}") if isinstance(value, float) else value


@pytest.mark.parametrize("name", sorted(path.stem for path in PINNED.glob("*.json")))
def test_a_bundled_result_is_the_one_that_was_pinned(name):
    pinned = dict(figures(json.loads((PINNED / f"{name}.json").read_text())))
    found = dict(figures(RESULTS[name]().to_dict()))
    assert pinned
    near = {path: pytest.approx(value, abs=1e-9, rel=1e-6) for path, value in pinned.items() if type(value) is float}
    assert {path: found.get(path, "gone") for path in pinned} == pinned | near


if __name__ == "__main__":
    for name in sys.argv[1:] or RESULTS:
        result = without_prose(RESULTS[name]().to_dict())
        result.pop("costmodel_version", None)
        (PINNED / f"{name}.json").write_text(json.dumps(result, separators=(",", ":")) + "\n")
