"""Our predictions beside the figures in `data/published/`."""

import csv
from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec import structs

from costmodel._inputs.bundled import DATA
from costmodel._inputs.yaml_file import parse_assignment
from costmodel._predict import report
from costmodel._scenario.loading import load_scenario
from costmodel._simulate.predict import predict
from costmodel._trace.episodes import figure

_AGAINST: dict[str, Callable[[float, float], float]] = {
    "times": lambda value, other: value / other,
    "more": lambda value, other: value - other,
    "share more": lambda value, other: value / other - 1,
    "share less": lambda value, other: 1 - value / other,
}


def compare_published() -> dict[str, Any]:
    @cache
    def predicted(scenario: str, settings: str, name: str) -> dict[str, Any]:
        loaded = load_scenario(scenario, dict(map(parse_assignment, settings.split())))
        (variant,) = (each for each in loaded.variants if each.name == name)
        means = structs.asdict(report.predicted(variant, predict(variant)))
        fitted = [key for key, given in variant.layer.items() if given.basis == "fitted"]
        # Every call but the answer sends one batch of actions, or asks for one more look.
        derived = {"batches": means["model_calls"] - 1, "device_share": means["device_s"] / means["time_s"]}
        return means | derived | {"fitted": fitted, "title": loaded.title}

    rows = []
    for path in sorted((DATA / "published").glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows += [_compare(claim, predicted) for claim in csv.DictReader(file)]
    return {"figures": rows}


def _compare(claim: dict[str, str], predicted: Callable[[str, str, str], dict[str, Any]]) -> dict[str, Any]:
    names = filter(None, (claim["variant"], claim["against"]))
    variants = [predicted(claim["scenario"], claim["set"], name) for name in names]
    values = [variant[claim["key"]] for variant in variants]
    ours = _AGAINST[claim["how"]](*values) if claim["against"] else values[0]
    theirs = float(claim["published"]) if claim["published"] else None
    return {
        "scenario": claim["scenario"],
        "title": variants[0]["title"],
        "figure": claim["figure"],
        "unit": claim["unit"],
        "published": theirs,
        "ours": figure(ours),
        "gap": None if theirs is None else figure(ours - theirs),
        "gap_share": figure(ours / theirs - 1) if theirs else None,
        "fitted_to": claim["fitted_to"] == "yes",
        "fitted_inputs": list(dict.fromkeys(key for variant in variants for key in variant["fitted"])),
        "source": claim["source"],
    }
