"""Choosing a step's `expect` from the looks on either side of it.

A wrong `expect` fails a replay that worked, so anything that might not come back on another day is passed over.
"""

import re
from collections.abc import Iterator

from costmodel._actions.base import Action
from costmodel._actions.elements import Expect
from costmodel._live.mcp_proxy.reader import Tree

_FIELDS = ("textbox", "spinbutton", "combobox", "searchbox")
_LONGEST = 80
# Times, dates, durations, percentages, generated ids, and messages that say to wait.
_PASSING = re.compile(
    r"\d[:/-]\d|\d ?(%|(m?s|sec|seconds?|min|minutes?|ago)\b)|\d{7}|\b(?=\w*\d)(?=\w*[a-z])\w{6,}"
    r"|\.\.\.|…|^\W*\w+ing\b|\bwait\b",
    re.IGNORECASE,
)


def _lasting(text: str, numbers: bool) -> bool:
    return 0 < len(text.strip()) <= _LONGEST and not _PASSING.search(text) and (numbers or not re.search(r"\d", text))


def _candidates(action: Action, following: Action | None, after: Tree, fresh_app: bool) -> Iterator[Expect]:
    """The surest first."""
    if action.leaves:
        yield action.leaves
    for target in following.targets if following else ():
        if target.name:
            yield Expect(role=target.role, name=target.name)
    # A number in a field depends on where the app started. A number elsewhere may be a counter that never stops.
    for each in after.elements:
        if each.role in _FIELDS and _lasting(each.value, numbers=fresh_app):
            yield Expect(role=each.role, value=each.value)
    for each in after.elements:
        if each.role not in _FIELDS and _lasting(each.name, numbers=False):
            yield Expect(role=each.role, name=each.name)


def choose_expect(
    action: Action, following: Action | None, before: Tree, after: Tree, fresh_app: bool
) -> Expect | None:
    """Something that was missing just before the step, and there at the last look before the next."""
    if not before.whole:
        return None
    old = {each[:3] for each in before.elements}
    new = after._replace(elements=[each for each in after.elements if each[:3] not in old])
    candidates = _candidates(action, following, new, fresh_app)
    return next((each for each in candidates if each.holds(after.elements) and not each.holds(before.elements)), None)
