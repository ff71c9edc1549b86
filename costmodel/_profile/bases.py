"""What a run's or a scoreboard's figures rest on, for a page that is read without its command line."""

from collections.abc import Sequence

from costmodel._predict.report_wording import input_tables
from costmodel._show.document import Block, Row
from costmodel._waits.policies import parse_policy


def _row(variant: Row, label: str, value: object, basis: str | None) -> Row:
    return {"variant": variant["name"], "key": label, "value": value, "basis": basis, "source": None}


def _setting_basis(key: str) -> str:
    return "scripted" if key == "think_s" else "assumed" if key.startswith("model.") else "setting"


def _settings(variant: Row) -> list[Row]:
    given = variant["settings"].items()
    return [_row(variant, key, value, _setting_basis(key)) for key, value in given if value is not None]


def _setup(variant: Row) -> list[Row]:
    given = {
        "Task": variant["task"],
        "Driver": variant["driver"] and f"{variant['driver']} ({variant['driver_version'] or 'version unknown'})",
        "Wait": variant["policy"] and parse_policy(variant["policy"]).describe(),
    }
    return [_row(variant, label, value, "setting") for label, value in given.items() if value]


def run_inputs(variants: Sequence[Row]) -> list[Block]:
    rows = []
    for variant in variants:
        rows += _setup(variant)
        rows += [_row(variant, "Priced as", variant["model"], "setting")] if variant["model"] else []
        rows += [_row(variant, "Log format", name, "reported") for name in variant["log_formats"]]
        figures = {"Agent time": "agent_s", "Device time": "device_s", "Tokens": "tokens"}
        rows += [_row(variant, label, "as above", variant["basis"][key] or "unknown") for label, key in figures.items()]
        rows += _settings(variant)
    return input_tables(rows, plain=True)


def regression_inputs(data: Row) -> list[Block]:
    """Without the model's settings: the verdict is on time alone."""
    rows = []
    for name in ("baseline", "candidate"):
        side = data[name] | {"name": name}
        rows += [*_setup(side), _row(side, "Device time", "as above", "measured")]
        rows += [row for row in _settings(side) if not row["key"].startswith(("model.", "regress."))]
    return input_tables(rows, plain=True)


def score_inputs(data: Row) -> list[Block]:
    rows = []
    for variant in data["variants"]:
        counts = {"Tasks": variant["tasks"], "Trials": variant["trials"]}
        basis = "reported" if data["board"] else "counted"
        rows += [_row(variant, label, count, basis) for label, count in counts.items() if count]
        known = {label: key for label, key in (("Time", "time_s"), ("Cost", "cost_usd")) if variant[key] is not None}
        rows += [_row(variant, label, "as above", variant["basis"][key]) for label, key in known.items()]
    return input_tables(rows, plain=True)
