"""The roles that drivers report. An `expect` of a misspelt one would be absent from every screen."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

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
