"""The examples, links and anchors of a page of the manual.

The tests follow each page's fenced blocks in order, in a scratch folder. The fence's first line says how:

- `sh` and `console` are run line by line (for `console`, those after `$`). Each must exit 0, or as a trailing
  `# exits 1` says, and print what a trailing `# prints "text"` says. A `console` block shows only what is printed.
- `python` is run, and the blocks of a page share their names.
- `yaml scenario`, `yaml task` and `yaml driver` are loaded as that kind of file, laid over a minimal one.
- `yaml other`, `json`, `jsonl`, `csv` and `toml` are parsed. `text` and `html` are left alone.
- With a file name, as in `yaml task form.yaml`, the block is also saved.
- With `not run: REASON`, its `costmodel` and `make` lines are only checked, and Python is only compiled.

A hidden line, `<!-- given: COMMAND -->`, supplies what the reader already has.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIALS = [page for page in PAGES if page.parent.name == "tutorials"]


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
