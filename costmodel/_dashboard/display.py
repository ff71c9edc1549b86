"""Putting text, tables and charts on the page, and the few things that only a script in the browser can do.

Streamlit reads Markdown, LaTeX and emoji codes in nearly every string. So whatever may hold a name from a file goes
through here, and is sent as escaped HTML or as a code span. Tables are HTML too, and so have no download of their own.
"""

import html
import json
import logging
import re
import secrets
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from costmodel._inputs.errors import CostmodelError
from costmodel._show.words import printable
from costmodel.api import Result

if TYPE_CHECKING:
    from costmodel._dashboard.sources import Source

FOLDER_PREFIX = "costmodel-dashboard-"
_FOLDER = re.compile(re.escape(str(Path(tempfile.gettempdir(), FOLDER_PREFIX))) + r"\w+[/\\]")
_MESSAGES, _SCRIPTS = "messages", "scripts"
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)%]\.) (?=[A-Z])")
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


def _first_sentence_apart(lines: Sequence[str]) -> tuple[str, str]:
    first, *rest = _SENTENCE_END.split("".join(lines[:1]), maxsplit=1)
    return first, "\n".join([*rest, *lines[1:]])


def answer(subject: str, lines: Sequence[str], basis: str = "") -> None:
    """The first sentence is the answer, and any others support it."""
    parts = dict(
        zip(("subject", "answer", "support", "note"), (subject, *_first_sentence_apart(lines), basis), strict=True)
    )
    st.html(f'<div class="lead">{"".join(_paragraphs(part, style) for style, part in parts.items())}</div>')


def ask(*lines: str) -> None:
    """In place of an answer: what the page needs before it can give one."""
    with messages():
        answer("", [line[:_LONGEST_MESSAGE] for line in lines])


def finding(lines: Sequence[str]) -> None:
    """The answer of one part of a page."""
    if lines:
        first, rest = _first_sentence_apart(lines)
        st.html(_paragraphs(first, "finding") + _paragraphs(rest, "plain"))


def note(text: str) -> None:
    if text:
        st.html(_paragraphs(text, "note"))


def sharing(*shown: "Source") -> None:
    if not all(source.shareable for source in shown):
        sets = [
            f"{each.word} stands for a folder of its {len(each.files):,} files. " for each in shown if each.files[1:]
        ]
        note(f"{''.join(dict.fromkeys(sets))}A link cannot carry your files, so whoever opens it must upload them too.")


def cautions(warnings: Sequence[str]) -> None:
    """The library's warnings about a result."""
    if warnings:
        lines = [_paragraphs(f"Warning: {each}", "") for each in dict.fromkeys(warnings)]
        more = lines[_MOST_WARNINGS:]
        folded = f"<details><summary>And {len(more):,} more</summary>{''.join(more)}</details>" if more else ""
        st.html(f'<div class="cautions" role="note">{"".join(lines[:_MOST_WARNINGS])}{folded}</div>')


@lru_cache(64)
def html_of(result: Result[object], name: str | None, **options: Any) -> str:
    return _plain(result.to_html(name, **options))


def section(result: Result[object], name: str | None = None, **options: Any) -> None:
    """A part of what the command prints, or with no name the whole of it."""
    if markup := html_of(result, name, **options):
        st.html(f'<div class="blocks{" basis" * (name == "basis")}">{markup}</div>')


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


def reserve_scripts() -> None:
    """A hidden place, so that a script moves nothing on the page."""
    st.session_state[f"{_SCRIPTS} place"] = st.container(key=_SCRIPTS)


def _run(function: str, *arguments: str) -> None:
    """The browser runs a script when its text is new. Whatever goes into one is written as JSON."""
    given = json.dumps(arguments).replace("<", r"\u003c")
    st.session_state[f"{_SCRIPTS} place"].html(
        f"<script>({function})(...{given})</script>", unsafe_allow_javascript=True
    )


def set_cookie(name: str, value: str) -> None:
    _run("(name, value) => { document.cookie = `${name}=${value}; path=/; SameSite=Strict` }", name, value)


def scroll_to_top() -> None:
    _run("() => document.querySelector('[data-testid=stMain]').scrollTo(0, 0)", secrets.token_hex(4))


def download_button(label: str, file: str, content: Callable[[], str]) -> None:
    """Streamlit's own gives the file of the last redraw, which lacks a value that was typed just before the click.

    This one redraws first, with that value, and then saves.
    """
    if st.button(label):
        save = (
            "(download, text) => Object.assign(document.createElement('a'), "
            "{download, href: URL.createObjectURL(new Blob([text], {type: 'application/octet-stream'}))}).click()"
        )
        _run(save, file, content(), secrets.token_hex(4))
