"""A calibrated scenario."""

from costmodel._views.document import Block, Heading, Note, Row
from costmodel._views.summary import main_table


def calibration_document(data: Row) -> list[Block]:
    where = data["out"] or "SCENARIO"
    return [
        Heading(f"{data['scenario']['title']}{f', written to {where}' if data['out'] else ''}"),
        main_table(data["variants"]),
        Note(
            "These are the scenario's own predictions. They come from the same episodes, so agreement with those is "
            f"no test of it.\nTo ask what if: costmodel report {where} --set KEY=VALUE"
        ),
    ]
