"""What is on a screen, and how a task names it: as an action's target, or as what it expects."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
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


_ICONS = re.compile("[\ue000-\uf8ff]")


class Element(NamedTuple):
    role: str
    """ARIA's name for it."""
    name: str = ""
    value: str = ""
    ref: str | None = None
    """What the driver wants back in order to act on it."""
    checked: bool = False

    @property
    def own_text(self) -> str:
        """What stands in for the name of an element that has none, such as a `div` that can be clicked."""
        return "" if self.name or self.role in FIELDS else self.value

    @property
    def shown(self) -> tuple[str, ...]:
        """All of it but the reference, which may differ on every read."""
        return (self.role, self.name, self.value, *["checked"] * self.checked)


class Seen(Protocol):
    @property
    def elements(self) -> Sequence[Element]: ...

    @property
    def whole(self) -> bool: ...


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(4096)
def folded(text: str) -> str:
    """Without letter case, and without the characters of an icon font, which nobody can type."""
    return (tidy(_ICONS.sub("", text)) or tidy(text)).casefold()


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
        if not named and self.role and self.name:
            return [each for each in found if folded(each.own_text) == name]
        return [each for each in named if tidy(each.name) == tidy(self.name)] or named

    def __str__(self) -> str:
        return (self.role or "element") + ("" if self.name is None else f' "{self.name}"')


class Target(Match):
    nth: Natural | None = None
    """Which of several matches, counted from 1."""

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
        return found if self.nth is None else found[self.nth - 1 : self.nth]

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
        shown = folded(" ".join(f"{each.name} {each.value}" for each in found))
        return (bool(found) and folded(self.text or "") in shown) != self.absent

    def shown_by(self, seen: Seen) -> bool:
        return self.holds(seen.elements) and (not self.absent or seen.whole)

    def __str__(self) -> str:
        parts = [f'{key} "{value}"' for key, value in self if isinstance(value, str)]
        parts += [] if self.checked is None else ["checked" if self.checked else "not checked"]
        return f"{'no ' if self.absent else ''}{', '.join(parts)}"
