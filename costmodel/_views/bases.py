"""What a run's or a scoreboard's figures rest on, for a page that is read without its command line."""

from collections.abc import Sequence

from costmodel._views.document import Block, Row
from costmodel._views.report import input_tables


def _row(variant: Row, label: str, value: object, basis: str | None) -> Row:
    return {"variant": variant["name"], "key": label, "value": value, "basis": basis, "source": None}


def _setting_basis(key: str) -> str:
    return "scripted" if key == "think_s" else "assumed" if key.startswith("model.") else "setting"


def run_inputs(variants: Sequence[Row]) -> list[Block]:
    rows = []
    for variant in variants:
        driver = variant["driver"] and f"{variant['driver']} ({variant['driver_version'] or 'version unknown'})"
        given = {"Task": variant["task"], "Driver": driver, "Wait": variant["policy"], "Priced as": variant["model"]}
        rows += [_row(variant, label, value, "setting") for label, value in given.items() if value]
        rows += [_row(variant, "Log format", name, "reported") for name in variant["log_formats"]]
        figures = {"Model time": "agent_s", "Device time": "device_s", "Tokens": "tokens"}
        rows += [_row(variant, label, "as above", variant["basis"][key] or "unknown") for label, key in figures.items()]
        settings = {key: value for key, value in variant["settings"].items() if value is not None}
        rows += [_row(variant, key, value, _setting_basis(key)) for key, value in settings.items()]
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
