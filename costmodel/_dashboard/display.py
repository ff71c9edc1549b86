"""Putting text, tables and charts on the page.

Streamlit reads Markdown, LaTeX and emoji codes in nearly every string. So whatever may hold a name from a file goes
through here, and is sent as escaped HTML or as a code span. Tables are HTML too, and so have no download of their own.
"""

import html
import logging
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from costmodel._inputs.errors import CostmodelError
from costmodel._show.document import Block
from costmodel._show.page import as_fragment
from costmodel._show.words import printable
from costmodel.api import Result

FOLDER_PREFIX = "costmodel-dashboard-"
_FOLDER = re.compile(re.escape(str(Path(tempfile.gettempdir(), FOLDER_PREFIX))) + r"\w+[/\\]")
_MESSAGES = "messages"
_LONGEST_MESSAGE = 1500
_MOST_WARNINGS = 8


def _plain(text: str) -> str:
    """Without the folder in which an upload is kept."""
    return _FOLDER.sub("", printable(text))


def literal(text: str) -> str:
    """Markdown that shows the text as it is. The style sheet gives it the look of ordinary text."""
    lines = []
    for line in filter(str.strip, _plain(text)[:_LONGEST_MESSAGE].splitlines()):
        fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
        # Streamlit rewrites this one code even inside a code span.
        line = line.replace(":material/", ":\N{WORD JOINER}material/")
        lines.append(f"{fence} {line} {fence}")
    return "  \n".join(lines)


def reserve_messages() -> None:
    """Messages about the link and the inputs go here, wherever on the page they arise."""
    st.session_state[_MESSAGES] = st.container()


def messages() -> DeltaGenerator:
    place: DeltaGenerator = st.session_state[_MESSAGES]
    return place


def warning(text: str) -> None:
    messages().warning(literal(text))


def error(text: str) -> None:
    messages().error(literal(text))


@contextmanager
def guarded() -> Iterator[None]:
    """A part that cannot be shown says why, and the rest of the page carries on."""
    try:
        yield
    except CostmodelError as problem:
        st.error(literal(str(problem)))
    except Exception as problem:
        logging.getLogger(__name__).exception("A part of the dashboard failed")
        st.error(literal(f"This part could not be shown ({type(problem).__name__}: {problem})."))


def _paragraphs(text: str, style: str) -> str:
    return "".join(f'<p class="{style}">{html.escape(line)}</p>' for line in _plain(text).splitlines())


def answer(subject: str, lines: Sequence[str], basis: str = "") -> None:
    """The first line is the answer, and any others support it."""
    parts = {"subject": subject, "answer": "".join(lines[:1]), "support": "\n".join(lines[1:]), "note": basis}
    st.html(f'<div class="lead">{"".join(_paragraphs(part, style) for style, part in parts.items())}</div>')


def ask(*lines: str) -> None:
    """In place of an answer: what the page needs before it can give one."""
    with messages():
        answer("", [line[:_LONGEST_MESSAGE] for line in lines])


def finding(lines: Sequence[str]) -> None:
    """The answer of one part of a page."""
    if lines:
        st.html(_paragraphs(lines[0], "finding") + _paragraphs("\n".join(lines[1:]), "plain"))


def note(text: str) -> None:
    if text:
        st.html(_paragraphs(text, "note"))


def sharing(shareable: bool) -> None:
    if not shareable:
        note("A link cannot carry your file, so whoever opens this page's address must upload it too.")


def cautions(warnings: Sequence[str]) -> None:
    """The library's warnings about a result."""
    if warnings:
        more = [f"And {len(warnings) - _MOST_WARNINGS:,} more."] if len(warnings) > _MOST_WARNINGS else []
        lines = "\n".join([*(f"Warning: {each}" for each in warnings[:_MOST_WARNINGS]), *more])
        st.html(f'<div class="cautions" role="note">{_paragraphs(lines, "")}</div>')


def blocks(parts: Sequence[Block]) -> None:
    if parts:
        st.html(f'<div class="blocks">{_plain(as_fragment(parts))}</div>')


def document(result: Result[object]) -> None:
    """What the command prints, with inputs under plain names."""
    st.html(f'<div class="blocks">{_plain(result.to_html())}</div>')


def charts(result: Result[object], *names: str, otherwise: str = "", **options: Any) -> None:
    """Side by side where there is room, without those that have nothing to show."""
    with guarded():
        found = [chart for name in names if (chart := result.to_vega(name, **options))]
        if not found:
            note(otherwise)
            return
        for column, chart in zip(st.columns(len(found), gap="medium"), found, strict=True):
            words = chart["usermeta"]
            column.html(_paragraphs(words["title"], "chart-title") + _paragraphs(words["note"], "note"))
            column.vega_lite_chart(chart, width="stretch")


def command(*words: str) -> None:
    commands([shlex.join(["costmodel", *words])])


def commands(lines: Sequence[str]) -> None:
    st.html(_paragraphs("The same figures in a terminal", "note caption"))
    st.code("\n".join(map(printable, lines)), language=None, wrap_lines=True)
