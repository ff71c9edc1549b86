"""What `doctor` found."""

from itertools import groupby

from costmodel._show.document import Block, Column, Note, Row, Table, answer, in_role
from costmodel._show.words import joined

_TITLES = {"machine": "This machine", "package": "Package", "driver": "Driver", "step": "Step"}
_WORDS = {"unsupported": "not for this platform", "failed": "FAILED"}


def _tables(data: Row) -> list[Block]:
    checks = data["checks"]
    blocks: list[Block] = []
    for group, members in groupby(checks, lambda check: check["group"]):
        version = [] if group == "step" else [Column("Version", "version")]
        columns = [
            Column(_TITLES[group], "name"),
            Column("Status", "status"),
            *version,
            Column("", "detail", minor=group != "step"),
        ]
        title = f"Trying {data['driver']}" if group == "step" else None
        blocks.append(Table(columns, [_row(check) for check in members], title))
    if data["driver"] is None:
        to_get = [check for check in checks if check["remedy"]]
        blocks += [Table([Column("To get", "name"), Column("", "remedy")], to_get)] if to_get else []
    else:
        blocks += [Note(_ending(check)) for check in checks if check["status"] in ("failed", "skipped")]
    return blocks


def doctor_document(data: Row) -> list[Block]:
    checks, blocks = data["checks"], _tables(data)
    if data["driver"] is not None:
        endings = [block for block in blocks if isinstance(block, Note)]
        return [
            *in_role("answer", endings or [Note(f"{data['driver']} passed every step.")]),
            *(b for b in blocks if b not in endings),
        ]
    failed = joined([check["detail"] for check in checks if check["status"] == "failed"])
    ready = joined([check["name"] for check in checks if (check["group"], check["status"]) == ("driver", "ok")])
    found = f"costmodel lacks something that it needs: {failed}." if failed else "costmodel has all that it needs."
    to_get = blocks[-1:] if any(check["remedy"] for check in checks) else []
    return [
        answer(f"{found} These drivers start: {ready}." if ready else found),
        *to_get,
        blocks[0],
        *in_role("detail", blocks[1 : len(blocks) - len(to_get)]),
    ]


def _row(check: Row) -> Row:
    """A step that stopped the trial has too much to say for a cell."""
    stopped = check["group"] == "step" and check["status"] in ("failed", "skipped")
    return {**check, "status": _WORDS.get(check["status"], check["status"])} | ({"detail": ""} if stopped else {})


def _ending(check: Row) -> str:
    lead, advice = ("Failed at", "To mend it") if check["status"] == "failed" else ("Stopped before", "To go on")
    return f"{lead} {check['name']}: {check['detail']}" + (f"\n{advice}: {check['remedy']}" if check["remedy"] else "")
