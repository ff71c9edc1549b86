"""What is on a screen, and how a task names it: as an action's target, or as what it expects."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, Self

from pydantic import model_validator

from costmodel._drivers.actions.typed_text import OptionalText
from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Natural

# The roles that drivers report. An `expect` of a misspelt one would be absent from every screen.

# WAI-ARIA 1.2 and 1.3, and the two that Playwright adds.
_ARIA = """alert alertdialog application article banner blockquote button caption cell checkbox code columnheader
combobox comment complementary contentinfo definition deletion dialog directory document emphasis feed figure form
generic grid gridcell group heading image img insertion link list listbox listitem log main mark marquee math menu
menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar
radio radiogroup region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider
spinbutton status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer
toolbar tooltip tree treegrid treeitem text iframe"""
# Those of AT-SPI, macOS, Windows and Chrome that are spelt nearly as one of ARIA's is.
_NATIVE = """frame iframepresentational header footer section label labeltext listmarker menubaritem menubutton
menulistoption radiobutton radiomenuitem checkmenuitem pushbutton togglebutton popupbutton splitbutton tabgroup tabitem
pagetab pagetablist tablerow tablecell tablecolumnheader tablerowheader treetable textfield textarea searchfield
scrollarea scrollpane statusbar titlebar column spinner splitter date datetime inputtime grouping hyperlink figcaption
descriptionlist documentframe documenttext documentweb imagemap animation notification inlinetextbox"""


def misspelt(role: str, own: Iterable[str], only_aria: bool) -> str | None:
    """The remedy, if no driver reports that role. One with roles of its `own` may have more than its file names."""
    role, aria = role.strip().lower(), _ARIA.split()
    if role in aria or role in {name.lower() for name in own}:
        return None
    word = re.sub(r"^ax|[\W_]", "", role)
    if not only_aria and word in aria + _NATIVE.split():
        return None
    if close := get_close_matches(word, aria, n=1, cutoff=0.7 if only_aria else 0.8):
        return f"did you mean {close[0]}?"
    return "use an ARIA role, such as button, link or textbox; `costmodel inspect` shows them" if only_aria else None


FIELDS = ("textbox", "spinbutton", "combobox", "searchbox")
BOXES = ("checkbox", "radio", "switch")
CONTROLS = (*FIELDS, *BOXES, "button", "link", "tab", "menuitem", "option", "slider")
ITEMS = ("row", "listitem", "article", "treeitem")

_ICONS = re.compile("[\ue000-\uf8ff]")
_OUTER_SYMBOLS = re.compile(r"^(?:[^\w\s]+ )+|(?: [^\w\s]+)+$")
_MOST_IN_A_CARD = 20
Labels = list[list[str]]
"""The texts that say where an element is: those of each thing that holds it, from the nearest outwards."""


class Element(NamedTuple):
    role: str
    """ARIA's name for it."""
    name: str = ""
    value: str = ""
    ref: str | None = None
    """What the driver wants back in order to act on it."""
    checked: bool = False
    disabled: bool = False
    text_ref: str | None = None
    """A reference to plain text. It is used only in place of a control that the text labels and that has no size."""
    depth: int = 0
    """It holds the elements that follow it and are deeper."""
    composed: bool = False
    """Whether we put its name together from the elements that it holds."""
    legible_name: str | None = None
    """The part of its name that a person can see, if that is not all of it."""
    around: Callable[[], Labels] | None = None
    """Where the page itself says that it is."""

    @property
    def own_text(self) -> str:
        """What stands in for the name of an element that has none, such as a `div` that can be clicked."""
        return "" if self.name or self.role in FIELDS else self.value

    @property
    def legible_text(self) -> str:
        return (self.name if self.legible_name is None else self.legible_name.strip()) or self.value

    @property
    def shown(self) -> tuple[str, ...]:
        """All of it but the reference, which may differ on every read."""
        return (self.role, self.name, self.value, *["checked"] * self.checked)


class Seen(Protocol):
    @property
    def elements(self) -> Sequence[Element]: ...

    @property
    def whole(self) -> bool: ...


class Sighted(Seen, Protocol):
    @property
    def visible(self) -> Sequence[Element]: ...


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(1 << 15)
def folded(text: str) -> str:
    """Without letter case, and without the characters of an icon font, which nobody can type."""
    return (tidy(_ICONS.sub("", text)) or tidy(text)).casefold()


def squashed(text: str) -> str:
    """Also without spaces, as drivers differ on whether there is one between two parts of a name."""
    return folded(text).replace(" ", "")


class Layout:
    """Which of a look's elements hold which."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self._elements = elements
        self._parents: list[int | None] = []
        self.ends = [len(elements)] * len(elements)
        """For each, the place of the first later element that it does not hold."""
        open: list[int] = []
        for index, each in enumerate(elements):
            while open and elements[open[-1]].depth >= each.depth:
                self.ends[open.pop()] = index
            self._parents.append(open[-1] if open else None)
            open.append(index)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {id(each): index for index, each in enumerate(self._elements)}

    @cached_property
    def _headings(self) -> list[int]:
        return [index for index, each in enumerate(self._elements) if each.role == "heading"]

    def holders(self, index: int) -> Iterator[int]:
        while (parent := self._parents[index]) is not None:
            yield (index := parent)

    def innermost(self, found: Sequence[Element]) -> list[Element]:
        outer = {holder for each in found for holder in self.holders(self._places[id(each)])}
        return [each for each in found if self._places[id(each)] not in outer]

    def labels(self, index: int, is_whole: bool = True) -> Labels:
        """The text of its row or card, then its heading, then the names of the dialogs and regions that hold it.

        A tree that is not whole may have left out a card, so a heading that merely comes earlier says nothing.
        """
        elements, holders = self._elements, list(self.holders(index))
        items = [self._beside(index, holder) for holder in holders if elements[holder].role in ITEMS]
        near = [[each.name or each.value for each in beside] for beside in items or self._card(index, holders)]
        named = [elements[holder] for holder in holders if elements[holder].role not in (*ITEMS, "cell", "gridcell")]
        return [*near, self._heading(index, holders, is_whole), *([each.name] for each in named if each.name)]

    def _beside(self, index: int, holder: int) -> list[Element]:
        """What else has text in there, but for other items of the same kind, such as the replies to a comment."""
        found, at, kind = [], holder + 1, self._elements[holder].role
        while at < self.ends[holder]:
            each, holds_it = self._elements[at], at < index < self.ends[at]
            is_apart = at == index or (each.role == kind and kind in ITEMS)
            if not (is_apart or holds_it or each.composed) and (each.name or each.value).strip():
                found.append(each)
            at = self.ends[at] if is_apart else at + 1
        return found

    def _card(self, index: int, holders: Sequence[int]) -> Iterator[list[Element]]:
        """A row of plain boxes ends at the first that has text of its own. It never holds a second such control."""
        for holder in holders:
            size = self.ends[holder] - holder
            if size == len(self._elements) or size > 3 * _MOST_IN_A_CARD:
                return
            beside = self._beside(index, holder)
            if len(beside) > _MOST_IN_A_CARD or any(each[:2] == self._elements[index][:2] for each in beside):
                return
            yield beside
            on_controls = {tidy(each.name) for each in beside if each.role in CONTROLS}
            if any(tidy(each.name or each.value) not in on_controls for each in beside):
                return

    def _heading(self, index: int, holders: Sequence[int], is_whole: bool) -> list[str]:
        """In the nearest thing that holds a heading: the last before it, or else the only one."""
        headings, place = self._headings, bisect_left(self._headings, index)
        for start, end in [*((holder, self.ends[holder]) for holder in holders), (0, index)]:
            first, last = bisect_left(headings, start), bisect_left(headings, end)
            is_page = start == 0 and end in (index, len(self._elements))
            if first < last and (is_whole or not is_page):
                is_only = last - first == 1 and not is_page
                chosen = headings[place - 1 : place] if first < place else headings[first:last] * is_only
                return [self._elements[at].name for at in chosen if at != index]
        return []

    def _labels_of(self, element: Element) -> Labels:
        """A driver's own rows are exactly what it saw. Some list none, and then the page's are used."""
        index = self._places[id(element)]
        has_rows = any(self._elements[holder].role in ITEMS for holder in self.holders(index))
        return element.around() if element.around and not has_rows else self.labels(index, has_rows)

    def inside(self, text: str, found: Sequence[Element]) -> list[Element]:
        """Those that it is the nearest label of. It may be a few words of one, if it is the whole of none."""
        labels = [[[folded(label) for label in level] for level in self._labels_of(each)] for each in found]
        whole, words = folded(text), re.compile(rf"(?<!\w){re.escape(folded(text))}(?!\w)")
        tests: list[Callable[[list[str]], object]] = [
            lambda level: whole in level,
            lambda level: words.search(" ".join(level)),
        ]
        for has in tests:
            distances = [next((far for far, level in enumerate(own) if has(level)), None) for own in labels]
            if known := [far for far in distances if far is not None]:
                return [each for each, far in zip(found, distances, strict=True) if far == min(known)]
        return []

    def told_apart(self, found: Sequence[Element]) -> list[str | None]:
        """For each, a text that picks it alone as a target's `inside`."""
        labels = [self._labels_of(each) for each in found]
        owners: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for number, own in enumerate(labels):
            for far, level in enumerate(own):
                for label in level:
                    owners[folded(label)].add((far, number))
        nearest = {label: sorted(near)[:2] for label, near in owners.items()}
        picks = {label: near[0][1] for label, near in nearest.items() if len(near) == 1 or near[0][0] < near[1][0]}
        return [
            next(
                (tidy(label) for level in own for label in level if label and picks.get(folded(label)) == number), None
            )
            for number, own in enumerate(labels)
        ]


class Match(Model):
    role: OptionalText = None
    name: OptionalText = None

    def _among(self, elements: Sequence[Element]) -> list[Element]:
        """Letter case decides only between names that differ in nothing else."""
        role = self.role and folded(self.role)
        found = [each for each in elements if role is None or each.role == role]
        if self.name is None:
            return found
        name = folded(self.name)
        named = [each for each in found if folded(each.name) == name]
        if named or not name:
            return [each for each in named if tidy(each.name) == tidy(self.name)] or named
        # A snapshot does not say that an inline icon, such as the + of "+ Add", is no part of a name.
        bare = squashed(name)
        return [
            each
            for each in found
            if squashed(each.name) == bare or (each.composed and squashed(_OUTER_SYMBOLS.sub("", each.name)) == bare)
        ] or [each for each in found if (self.role or each.role in CONTROLS) and folded(each.own_text) == name]

    def __str__(self) -> str:
        return (self.role or "element") + ("" if self.name is None else f' "{self.name}"')


class Target(Match):
    nth: Natural | None = None
    """Which of several matches, counted from 1."""
    inside: OptionalText = None
    """Text of the row or card that holds it, its heading, or the name of its dialog or region."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.role is None and self.name is None:
            raise ValueError("give the target's role and name")
        return self

    def matches(self, elements: Sequence[Element]) -> list[Element]:
        found = self._among([each for each in elements if each.ref])
        if self.role is None and len(found) > 1:
            # A cell, or a heading, is named after the button or the link that it holds.
            found = Layout(elements).innermost(
                [each for each in found if each.role != "generic" or not each.composed] or found
            )
        if self.inside:
            found = Layout(elements).inside(self.inside, found)
        return found if self.nth is None else found[self.nth - 1 : self.nth]

    @property
    def target(self) -> "Target":
        """Itself, without the fields of an action that it is part of."""
        return Target.model_construct(**{key: getattr(self, key) for key in Target.model_fields})

    def __str__(self) -> str:
        return super().__str__() + (f' inside "{self.inside}"' if self.inside else "")

    @classmethod
    def of(cls, element: Element, among: Sequence[Element]) -> "Target":
        """What picks out that element alone."""
        # A field without a label is named after its value, which typing changes.
        name = element.name if element.name.strip() and element.name != element.value else None
        if element.own_text and element in Target(role=element.role, name=element.own_text).matches(among):
            name = element.own_text
        matches = Target(role=element.role, name=name).matches(among)
        return Target(role=element.role, name=name, nth=matches.index(element) + 1 if len(matches) > 1 else None)


class Expect(Match):
    text: OptionalText = None
    value: OptionalText = None
    absent: bool = False
    checked: bool | None = None

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"text": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.text or self.role or self.name) and self.value is None:
            raise ValueError("give the text to expect, or an element's role, name or value")
        if self.checked is not None and not (self.role or self.name):
            raise ValueError("checked needs the box's role or name; add one")
        return self

    def holds(self, elements: Sequence[Element]) -> bool:
        found = self._among(elements)
        if self.value is not None:
            found = [each for each in found if tidy(each.value) == tidy(self.value)]
        if self.checked is not None:
            found = [each for each in found if each.checked == self.checked]
        # In the text of a whole screen, a name that we put together would say its parts twice.
        parts = [each for each in found if self.role or self.name or not each.composed]
        names = [each.name if each.legible_name is None else each.legible_name for each in parts]
        shown = folded(" ".join(f"{name} {each.value}" for name, each in zip(names, parts, strict=True)))
        return (bool(found) and folded(self.text or "") in shown) != self.absent

    def shown_by(self, seen: Sighted) -> bool:
        return self.holds(seen.visible) and (not self.absent or seen.whole)

    def __str__(self) -> str:
        parts = [f'{key} "{value}"' for key, value in self if isinstance(value, str)]
        parts += [] if self.checked is None else ["checked" if self.checked else "not checked"]
        return f"{'no ' if self.absent else ''}{', '.join(parts)}"
