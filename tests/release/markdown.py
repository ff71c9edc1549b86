"""The examples, links and anchors of a page of the manual. docs/contributing.md explains the marks."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass
class Block:
    line: int
    language: str
    text: str
    kind: str | None = None
    file: str | None = None
    not_run: str | None = None

    @property
    def commands(self):
        lines = [line.strip() for line in self.text.replace("\\\n", " ").splitlines()]
        if self.language == "console":
            return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        return [line for line in lines if line and not line.startswith("#")] if self.language == "sh" else []


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    for token in _tokens(page):
        if token.type == "html_block":
            for given in re.findall(r"<!-- given:(.*?)-->", token.content, re.DOTALL):
                yield Block(token.map[0] + 1, "sh", given)
        elif token.type == "fence":
            marks, marked, reason = token.info.partition("not run:")
            language, *words = marks.split() or [""]
            kind = next((word for word in words if "." not in word), None)
            file = next((word for word in words if "." in word), None)
            yield Block(token.map[0] + 1, language, token.content, kind, file, reason.strip() if marked else None)


def links(page):
    inline = (child for token in _tokens(page) for child in token.children or ())
    return [target for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]


def anchors(page):
    """As GitHub names them."""
    tokens = _tokens(page)
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
