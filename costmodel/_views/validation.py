"""Predicted beside measured."""

from itertools import groupby

from costmodel._views.document import COUNT, SECONDS, USD, Block, Column, Heading, Note, Row, Table

_FIGURES = (
    Column("Total s", "time_s", SECONDS),
    Column("Device s", "device_s", SECONDS),
    Column("Model calls", "model_calls", COUNT),
    Column("Stale looks", "stale_looks", COUNT),
    Column("Cost USD", "cost_usd", USD),
)


def _error(key: str, error: Row) -> str | None:
    if error["difference"] is None:
        return None
    text = (
        f"{error['difference']:+z.2f}" if key == "stale_looks" or error["share"] is None else f"{error['share']:+z.1%}"
    )
    return text if error["within"] else f"! {text}"


def _rows(variant: Row) -> list[Row]:
    failed = f" ({variant['failed']} failed)" if variant["failed"] else ""
    return [
        {"name": variant["name"], "of": "predicted", **{c.key: c.cell(variant["predicted"]) for c in _FIGURES}},
        {"name": "", "of": f"measured{failed}", **{c.key: c.cell(variant["measured"]) for c in _FIGURES}},
        {"name": "", "of": "error", **{key: _error(key, error) for key, error in variant["error"].items()}},
    ]


def validation_document(data: Row) -> list[Block]:
    columns = [Column("Wait", "name"), Column("", "of"), *(column._replace(pattern="{}") for column in _FIGURES)]
    blocks: list[Block] = []
    for (task, driver), group in groupby(data["variants"], lambda variant: (variant["task"], variant["driver"])):
        blocks += [
            Heading(f"{task} on {driver}, predicted from the until episodes alone"),
            Table(columns, [row for variant in group for row in _rows(variant)]),
        ]
    return [*blocks, Note("\n".join(validation_answer(data)))]


def validation_answer(data: Row) -> list[str]:
    lines = ["Every prediction is within the tolerance."]
    if missed := ", ".join(variant["name"] for variant in data["variants"] if not variant["within"]):
        lines = [
            f"Outside the tolerance (marked !), or failed: {missed}.",
            "A reaction that comes just as a wait ends can go either way; more episodes (--repeat) even that out.",
        ]
    lines.append("The tolerance is 5% on time, calls and cost; 10% or 50 ms a step on device time; 0.5 on stale looks.")
    return lines
