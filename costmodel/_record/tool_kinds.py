"""Telling an action from a look."""

import re

from costmodel._drivers.driver_file import DriverFile, ToolKind

_LOOKING_CALLS = ("observe", "tree", "screenshot", "windows")
_VERBS: dict[ToolKind, str] = {
    "wait": "wait sleep",
    "observe": "snapshot screenshot observe look see get list read find query inspect describe",
    "act": "click tap type press set fill select scroll drag navigate open close create delete write run",
}
_KIND_OF_VERB = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}


def listed_kinds(file: DriverFile) -> dict[str, ToolKind]:
    kinds: dict[str, ToolKind] = {}
    for name, call in file.calls:
        if call:
            kinds[call.tool] = "observe" if name in _LOOKING_CALLS else "act"
    return kinds | file.tools


def guess_kind(tool: str, read_only: bool) -> ToolKind:
    """By the first verb in its name, and then by the server's `readOnlyHint`.

    The name comes first because a server may deny the hint to a screenshot that can be saved to a file.
    """
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", tool))
    return next((_KIND_OF_VERB[word] for word in words if word in _KIND_OF_VERB), "observe" if read_only else "act")
