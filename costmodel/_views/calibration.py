"""A calibrated scenario."""

from costmodel._views.document import Block, Heading, Note, Row
from costmodel._views.summary import main_table


def _saving(tried: Row) -> str:
    shapes = {"saves_s": "{:,.2f} s", "saves_usd": "${:,.4f}"}
    amounts = [shape.format(tried[key]) for key, shape in shapes.items() if tried[key] and tried["advice"][key]]
    saving = " and ".join(amounts) or "nothing"
    assumption = tried["advice"]["assumption"]
    return f"For {tried['variant']}, this saves {saving} an episode (modelled). It assumes: {assumption}"


def calibration_document(data: Row) -> list[Block]:
    where = data["out"] or "SCENARIO"
    written = f"The scenario was written to {where}." if data["out"] else "The scenario was fitted, and not saved."
    return [
        Note("\n".join([*map(_saving, data["what_if"]), written])),
        Note(f"To ask what if: costmodel report {where} --set KEY=VALUE", commands=True),
        Heading(data["scenario"]["title"]),
        main_table(data["variants"]),
        Note(
            "These are the scenario's own predictions. They come from the same episodes, so agreement with those is "
            "no test of it."
        ),
    ]
