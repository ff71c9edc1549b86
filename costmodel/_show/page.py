"""A document as HTML: a page that stands alone, or a fragment for a notebook."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup, escape

from costmodel import __version__
from costmodel._show.chart import Chart
from costmodel._show.document import Block, Heading, Note, Table, answer_lines
from costmodel._show.words import printable

_PATH_START = re.compile(r"""(?<![^\s("'=,])(?:/|~/|\.\./|[A-Za-z]:\\)""")
_FOLDERS_OF_A_FILE = re.compile(r"\S*[/\\](?=[^\s/\\]+\.(?:jsonl?|ndjson|csv|tsv|ya?ml)\b)")
_LONGEST_PATH = 4096


def without_folders(text: str) -> str:
    """`/home/ana/my logs/a.jsonl` becomes `a.jsonl`, since a page is made to be shared.

    A folder's name can hold spaces, so the disk is asked where it ends. A path from another machine is known by the
    file's ending, and one such as `/admin/login/` is left alone.
    """
    position = 0
    while found := _PATH_START.search(text, position):
        start, position = found.span()
        end = start
        for mark in re.finditer(r"[/\\]", text[position : position + _LONGEST_PATH]):
            # Unlike pathlib's, these never raise, whatever the text.
            if not os.path.isdir(os.path.expanduser(text[start : position + mark.end()])):  # noqa: PTH111, PTH112
                break
            end = position + mark.end()
        if named := _FOLDERS_OF_A_FILE.match(text, end, end + _LONGEST_PATH):
            end = named.end()
        if end > start:
            text, position = text[:start] + text[end:], start + 1
    return text


def _for_sharing(value: object) -> object:
    return without_folders(value) if type(value) is str else value


def _with_code(text: str) -> Markup:
    """What a note has between backticks is something to type."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(without_folders(text)))))


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined, finalize=_for_sharing)
    environment.filters["with_code"] = _with_code
    environment.tests["heading"] = lambda block: isinstance(block, Heading)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.from_string(Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8"))


def _encodable(html: str) -> str:
    return printable(html).strip() + "\n"


def as_fragment(blocks: Sequence[Block]) -> str:
    return _encodable(_template().render(page=False, blocks=blocks))


def as_page(blocks: Sequence[Block], charts: Sequence[Chart], warnings: Sequence[str]) -> str:
    """The answer and the warnings come first, then the document up to its first table, the charts, and the rest."""
    answer, blocks = answer_lines(blocks), [each for each in blocks if each.role != "answer"]
    title = "costmodel"
    if isinstance(heading := next((each for each in blocks if not isinstance(each, Note)), None), Heading):
        title, blocks = heading.text, [each for each in blocks if each is not heading]
    first = next((position for position, each in enumerate(blocks) if not isinstance(each, Note)), len(blocks))
    cut = first + any(isinstance(each, Table) for each in blocks[first : first + 1])
    while cut < len(blocks) and isinstance(blocks[cut], Note):
        cut += 1
    page = _template().render(
        page=True,
        title=title,
        answer=answer,
        warnings=warnings,
        opening=blocks[:cut],
        charts=[(chart, _drawn(chart, f"chart{number}")) for number, chart in enumerate(charts, 1)],
        blocks=blocks[cut:],
        version=__version__,
    )
    # As character references, so that the page survives a shell that redirects in another encoding.
    return _encodable(page).encode("ascii", "xmlcharrefreplace").decode()


def _drawn(chart: Chart, name: str) -> Markup:
    from costmodel._show.figure import as_svg  # a notebook's tables do not need matplotlib

    return Markup(as_svg(chart, name))
