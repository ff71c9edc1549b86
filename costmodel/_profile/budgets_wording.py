"""Whether a profile kept to its budgets."""

from collections.abc import Sequence

from costmodel._show.document import Block, Column, Note, Row, Table

_SHAPES = {"time": "{:,.2f} s", "device": "{:,.2f} s", "cost": "${:,.4f}"}


def budget_blocks(checks: Sequence[Row]) -> list[Block]:
    if not checks:
        return []
    rows = []
    for check in checks:
        shape, value = _SHAPES.get(check["measure"], "{:,.4g}"), check["value"]
        rows.append(
            {
                "variant": check["variant"],
                "budget": f"{check['statistic']} {check['measure']}",
                "found": None if value is None else shape.format(value),
                "limit": shape.format(check["limit"]),
                "result": "met" if check["met"] else "not met: an episode lacks it" if value is None else "over",
            }
        )
    missed = [f"{row['budget']} of {row['variant']}" for row in rows if row["result"] != "met"]
    answer = f"Not within budget: {', '.join(missed)}." if missed else "Every budget is met."
    columns = [Column(key.capitalize(), key) for key in rows[0]]
    return [Note(answer), Table(columns, rows, "Budgets, over all episodes, failed ones too")]
