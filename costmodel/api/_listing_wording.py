"""The list of what is bundled, and its document."""

import json
from itertools import groupby

from msgspec import Struct

from costmodel._show.document import Block, Column, Note, Row, Table, answer, in_role

_LEVELS = {"run": "run", "server": "run over a fake app", "tools": "tool list checked", "read": "only read"}
_USES = {
    "scenario": "for report, sweep and tune",
    "task": "for replay, inspect, validate and regress",
    "driver": "for --driver",
    "board": "for score",
    "wait": "for --wait",
}
_PLATFORMS = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}
_DRIVER_COLUMNS = [
    Column("Driver", "name"),
    Column("Verified", "verified"),
    Column("Made for", "platforms"),
    Column("Options, for --set driver.NAME=VALUE", "options"),
]


class Item(Struct):
    """A scenario, task, board or wait that comes with costmodel."""

    kind: str
    name: str
    about: str | None


class Verification(Struct):
    """How far a driver file was tried, and with which version of the driver."""

    level: str
    version: str | None
    note: str | None


class DriverItem(Item):
    verified: Verification
    platforms: list[str]
    options: dict[str, object]
    """Each with its default."""


class ListData(Struct):
    items: list[Item]


def _tables(data: ListData) -> list[Block]:
    blocks: list[Block] = []
    for kind, group in groupby(data.items, lambda item: item.kind):
        items = list(group)
        blocks.append(Table([Column(kind.capitalize(), "name"), Column("", "about")], items))
        if drivers := [_driver_row(item) for item in items if isinstance(item, DriverItem)]:
            blocks.append(Table(_DRIVER_COLUMNS, drivers))
    return blocks


def _driver_row(item: DriverItem) -> Row:
    verified, platforms = item.verified, item.platforms
    options = {
        name: value if value and isinstance(value, str) else json.dumps(value) for name, value in item.options.items()
    }
    return {
        "name": item.name,
        "verified": _LEVELS[verified.level] + (f" ({verified.version})" if verified.version else ""),
        "platforms": "any" if len(platforms) == len(_PLATFORMS) else ", ".join(_PLATFORMS[name] for name in platforms),
        "options": " ".join(f"{name}={value}" for name, value in options.items()) or None,
    }


def listing_document(data: ListData) -> list[Block]:
    blocks: list[Block] = [
        answer("These come with costmodel. Give a name wherever a command asks for one of its kind.")
    ]
    for kind, group in groupby(data.items, lambda item: item.kind):
        blocks.append(Note(f"{kind.capitalize()}s, {_USES[kind]}:\n{', '.join(item.name for item in group)}"))
    return [*blocks, *in_role("detail", _tables(data))]
