"""Choosing a step's `expect` from the looks on either side of it.

A wrong `expect` fails a replay that worked, so anything that might not come back on another day is passed over.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.elements import BOXES, FIELDS, Element, Expect, Seen
from costmodel._inputs.secrets import hide, keys_in, names_a_secret

_ROLES_ALIKE = ("button", "link", "heading", "dialog", "alertdialog", "status", "menuitem", "tab", "checkbox", "radio")
"""Drivers agree on the names of these. Other content is expected as text, which any of them shows."""
_LONGEST = 80
# Times, dates, durations, percentages, generated ids, messages that say to wait, and a password's dots.
_PASSING = re.compile(
    r"\d[:/-]\d|\d ?(%|(m?s|sec|seconds?|min|minutes?|ago)\b)|\d{7}|\b(?=\w*\d)(?=\w*[a-z])\w{6,}"
    r"|\.\.\.|…|^\W*\w+ing\b|\bwait\b|^[•●*]+$",
    re.IGNORECASE,
)


def _lasting(text: str, numbers: bool) -> bool:
    return 0 < len(text.strip()) <= _LONGEST and not _PASSING.search(text) and (numbers or not re.search(r"\d", text))


def _may_be_secret(seen: Sequence[Element]) -> set[str]:
    """What a field named for a secret holds, and plain text that speaks of one or follows such text."""
    texts, after_label = set(), False
    for each in seen:
        if text := each.name or each.value:
            is_label = names_a_secret(text)
            if each.role not in _ROLES_ALIKE and (is_label or after_label):
                texts |= {each.value} if each.role in FIELDS else {each.name, each.value}
            after_label = is_label
    return texts - {""}


def _candidates(
    action: Action, following: Action | None, new: Sequence[Element], gone: Sequence[Element], fresh_app: bool
) -> Iterator[Expect]:
    """The surest first."""
    if action.leaves:
        yield action.leaves
    for target in following.targets if following else ():
        if target.name:
            yield Expect(role=target.role, name=target.name)
    # A number in a field depends on where the app started. A number elsewhere may be a counter that never stops.
    for each in new:
        if each.role in FIELDS and _lasting(each.value, numbers=fresh_app):
            yield Expect(role=each.role, value=each.value)
    for each in new:
        if each.role not in FIELDS and not each.composed and _lasting(each.name, numbers=False):
            yield Expect(role=each.role, name=each.name) if each.role in _ROLES_ALIKE else Expect(text=each.name)
    for each in new:
        if each.role in BOXES and _lasting(each.name, numbers=True):
            yield Expect(role=each.role, name=each.name, checked=each.checked)
        elif each.role not in FIELDS and _lasting(each.value, numbers=False):
            yield Expect(text=each.value)
    for each in gone:
        if each.role in _ROLES_ALIKE and _lasting(each.name, numbers=False):
            yield Expect(role=each.role, name=each.name, absent=True)


def choose_expect(
    action: Action,
    following: Action | None,
    before: Seen,
    after: Seen,
    fresh_app: bool,
    steady: bool = False,
    is_private: Callable[[str], bool] = lambda text: False,
) -> Expect | None:
    """Something that did not hold just before the step, and does at the last look before the next.

    If `after` was watched and found `steady`, it has no running counter, so any number in it will do too.
    It holds nothing that may be a secret, and nothing that the caller says `is_private`.
    """
    if not before.whole:
        return None
    old, now = ({each.shown for each in seen.elements} for seen in (before, after))
    new = [each for each in after.elements if each.shown not in old]
    gone = [each for each in before.elements if each.shown not in now and after.whole]
    texts = (text for each in new if steady and each.role not in FIELDS for text in (each.name, each.value))
    counts = (Expect(text=text) for text in texts if _lasting(text, numbers=True))
    doubtful = _may_be_secret(after.elements)
    for each in chain(_candidates(action, following, new, gone, fresh_app), counts):
        words = [text for text in (each.name, each.text, each.value) if text]
        if any(text in doubtful or keys_in(text) or hide(text) != text or is_private(text) for text in words):
            continue
        if each.holds(after.elements) and not each.holds(before.elements):
            return each
    return None
