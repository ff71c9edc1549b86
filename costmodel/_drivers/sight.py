"""What a person could see of a driver's look at a web page.

A driver lists text that is transparent, clipped or off the page like any other. A script asks the page itself, and its
answer is laid over the driver's elements. Whatever the two cannot be matched on is taken to be seen.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from costmodel._drivers.actions.elements import BOXES, CONTROLS, FIELDS, Element, Layout, squashed

_ANSWER = re.compile(r"costmodel-sight:(%5B[^;\s]*);")
_NOT_LETTERS = re.compile(r"[\s\u200b\u00ad]")
_ONLY_TEXT = ("heading", "cell", "gridcell", "tooltip")
"""These are not seen if their text is not, whatever their box."""


@cache
def script() -> str:
    """A JavaScript function, for a driver's `evaluate`."""
    lines = Path(__file__).with_suffix(".js").read_text(encoding="utf-8").splitlines()
    return "\n".join(line.strip() for line in lines if not line.lstrip().startswith("//"))


class _Row(NamedTuple):
    """One thing in the page, as the script lists it."""

    depth: int
    role: str
    name: str
    text: str
    is_seen: bool
    has_size: bool


class Sight(NamedTuple):
    targets: list[Element]
    """All of the look's elements, with what the page adds: the text on one with no name, and what is around each."""
    as_seen: list[Element | None]
    """Each of them without what a person could not see, or None if that is all of it."""


def _letters(text: str) -> str:
    """One for each character but white space. A style sheet may have changed their case."""
    letters = _NOT_LETTERS.sub("", text)
    return lower if len(lower := letters.lower()) == len(letters) else letters


class _PageText:
    """A page's text in order. A driver's text is always one or more whole pieces of it."""

    def __init__(self, rows: Sequence[_Row]) -> None:
        pieces = [(_letters(row.text), row.is_seen) for row in rows if row.role == "text"]
        self._letters = "".join(piece for piece, _ in pieces)
        self._seen: list[bool] = []
        self._edges = {0}
        for piece, is_seen in pieces:
            self._seen += [is_seen] * len(piece)
            self._edges.add(len(self._seen))
        # A label, unlike a name made of text, is as good as seen if its control is.
        labels = (_letters(row.name) for row in rows if row.is_seen and not row.text)
        self._plainly_seen = {"", *labels, *(piece for piece, is_seen in pieces if is_seen)}

    def legible(self, text: str) -> str:
        """Without what cannot be seen, at the place in the page where most of it can."""
        if (letters := _letters(text)) in self._plainly_seen:
            return text
        starts = (found.start() for found in re.finditer(f"(?={re.escape(letters)})", self._letters))
        places = [self._seen[at : at + len(letters)] for at in starts if {at, at + len(letters)} <= self._edges]
        if not places:
            return text
        seen = iter(max(places, key=sum))
        return "".join(each for each in text if _NOT_LETTERS.match(each) or next(seen))


def _namesakes(elements: Sequence[Element]) -> dict[tuple[str, str], list[int]]:
    places = defaultdict(list)
    for index, each in enumerate(elements):
        if each.role not in ("text", "generic"):
            places[each.role, squashed(each.name)].append(index)
    return places


def label_ref(elements: Sequence[Element], index: int) -> str | None:
    """That of the text beside a box, if it is the box's name."""
    box, beside = elements[index], elements[max(0, index - 1) : index + 2] if elements[index].role in BOXES else ()
    return next(
        (each.text_ref for each in beside[::-1] if each.text_ref and squashed(each.name) == squashed(box.name)), None
    )


def sight_of(elements: Sequence[Element], answer: str | None) -> Sight | None:
    """None if that is no answer to the `script`."""
    try:
        found = _ANSWER.search(answer or "")
        rows = msgspec.json.decode(unquote(found[1]) if found else "", type=list[_Row])
    except msgspec.DecodeError:
        return None
    page = [Element(row.role, row.name, row.text, depth=row.depth) for row in rows]
    text, layout, in_page = _PageText(rows), Layout(page), _namesakes(page)
    targets, has_box = list(elements), dict[int, bool]()
    for key, places in _namesakes(elements).items():
        twins = in_page.get(key, [])
        # A driver leaves out some of what is hidden.
        paired = twins if len(twins) == len(places) else [twin for twin in twins if rows[twin].is_seen]
        if len(paired) == len(places):
            for index, twin in zip(places, paired, strict=True):
                each, row, has_box[index] = elements[index], rows[twin], rows[twin].is_seen
                targets[index] = each._replace(
                    value=each.value or (row.text if each.role in CONTROLS and not each.name else ""),
                    ref=each.ref if row.has_size else label_ref(elements, index) or each.ref,
                    around=partial(layout.labels, twin),
                )
        elif twins:
            has_box |= dict.fromkeys(places, bool(paired))
    return Sight(targets, [_as_seen(each, has_box.get(index), text) for index, each in enumerate(elements)])


def _as_seen(element: Element, has_box: bool | None, text: _PageText) -> Element | None:
    """`has_box` is whether the page shows it, or None if it was not found there."""
    if has_box is False:
        return None
    name = text.legible(element.name)
    value = element.value if element.role in FIELDS else text.legible(element.value)
    if (name, value) == (element.name, element.value):
        return element
    is_more_than_text = element.role in CONTROLS or (has_box and element.role not in _ONLY_TEXT)
    # A name is still what it is called, though a person cannot read it.
    return element._replace(value=value, legible_name=name) if (name + value).strip() or is_more_than_text else None
