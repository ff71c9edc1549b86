"""The files that a page may open: those that are bundled, and those that this visitor uploaded or replayed.

A link only ever picks from these by name. Nothing in it, or in an upload, is used as a path.
"""

import hashlib
import re
import secrets
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet

import streamlit as st

from costmodel._dashboard import display, url
from costmodel._inputs.bundled import DATA, bundled
from costmodel._inputs.yaml_file import read_mapping

if TYPE_CHECKING:
    from costmodel._dashboard.replaying import ReplayJob

OWN = "upload:"
EXAMPLE_RUN = "pixel-agent"
SourceKind = Literal["scenario", "run", "trials"]
"""A run may be logs. Trials are what only the scoreboard takes."""
File = tuple[str, bytes]
"""A name, and the content."""
_LONGEST_NAME = 80
"""In characters, of which a file system takes 255 bytes."""
_RUNS = DATA / "runs"
_COOKIE = "costmodel_visitor"
_folders: WeakSet[tempfile.TemporaryDirectory[str]] = WeakSet()


@dataclass(eq=False)
class Source:
    """Equal only to itself, so that what is cached for one visitor's file is never shown for another's."""

    name: str
    """In a link. That of an upload ends in a digest, so that no other content can pass for it."""
    label: str
    path: Path
    """Its one file, or a folder that holds just its files. A set is thus read as the command line reads a folder."""
    word: str
    """How a command names that."""
    kind: SourceKind = "run"
    folder: tempfile.TemporaryDirectory[str] | None = None
    """Holds an upload, and goes when the source does."""
    replayed: bool = False

    @property
    def shareable(self) -> bool:
        return self.folder is None

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]


@dataclass
class Visitor:
    """What the server keeps for one browser, so that a reload or a second tab finds it again."""

    files: dict[str, Source] = field(default_factory=dict)
    """Uploaded or replayed, by name."""
    changes: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For each scenario, its part of the URL when it was last open."""
    replay: "ReplayJob | None" = None

    def keep(self, source: Source) -> Source:
        """Adds it to the files, unless it is there already. A new version of a file leaves the old one be."""
        if source.name not in self.files:
            source.label = unused(source.label, "{} ({})", {each.label for each in list(self.files.values())})
        return self.files.setdefault(source.name, source)


_visitors: dict[str, Visitor] = {}


def recognise_visitor() -> None:
    """Other accounts on the machine can open the page too. They lack the cookie, and so see none of the files."""
    if "visitor" not in st.session_state:
        token = st.context.cookies.get(_COOKIE, "")
        # Servers on other ports share the cookie, so a token from one of those is kept.
        token = token if isinstance(token, str) and len(token) == 32 else secrets.token_hex(16)
        st.session_state.update(visitor=_visitors.setdefault(token, Visitor()), token=token)
    display.set_cookie(_COOKIE, st.session_state["token"])


def visitor() -> Visitor:
    current: Visitor = st.session_state["visitor"]
    return current


def unused(name: str, numbered: str, taken: Collection[str]) -> str:
    """The name itself, or else the first that the pattern makes of it and a number."""
    names = (numbered.format(name, number) if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)


@cache
def titled(kind: str) -> dict[str, Source]:
    return {name: Source(name, str(read_mapping(path)["title"]), path, name) for name, path in bundled(kind).items()}


@cache
def _bundled_runs() -> dict[str, Source]:
    return {run.name: run for run in map(_of_run, sorted(_RUNS.rglob("*.jsonl")))}


def _of_run(path: Path) -> Source:
    name = path.relative_to(_RUNS).with_suffix("").as_posix()
    short = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return Source(name, name, path, str(short))


def own(kind: SourceKind) -> dict[str, Source]:
    return {name: source for name, source in list(visitor().files.items()) if source.kind == kind}


def runs() -> dict[str, Source]:
    """Every page lists every run. One that it cannot show gets the library's own reason."""
    return own("run") | _bundled_runs()


def _safe(name: str) -> str:
    return re.sub(r"[^\w.+ ()-]", "_", name)[-_LONGEST_NAME:].strip(". -") or "file"


def new_source(files: Sequence[File], title: str = "set") -> Source:
    """In a private folder that holds nothing else. Several files go in a folder of that title, inside it."""
    folder = tempfile.TemporaryDirectory(prefix=display.FOLDER_PREFIX)
    _folders.add(folder)
    inside, taken = Path(folder.name, _safe(title) if files[1:] else ""), set[str]()
    inside.mkdir(exist_ok=True)
    for number, (name, content) in enumerate(files, 1):
        path = inside / (f"{number}-{_safe(name)}" if _safe(name).lower() in taken else _safe(name))
        taken.add(path.name.lower())
        path.write_bytes(content)
    path = inside if files[1:] else path
    label = f"{path.name} ({len(files):,} files)" if files[1:] else path.name
    digest = hashlib.sha256(b"".join(sorted(hashlib.sha256(content).digest() for _, content in files))).hexdigest()
    return Source(f"{OWN}{path.name}@{digest[:8]}", label, path, path.name, folder=folder)


def discard_own() -> None:
    """Every visitor's files."""
    for folder in list(_folders):
        folder.cleanup()


def pick(
    label: str, key: str, among: Mapping[str, Source], default: str, link: Callable[[str], url.Changes]
) -> Source | None:
    """None if the link names none of them. Another's figures are never shown in its place."""
    asked = url.get(key, default)
    url.menu(label, key, {name: source.label for name, source in among.items()}, asked, link)
    if OWN in asked and asked not in among:
        file = asked.partition(OWN)[2].partition("@")[0][:_LONGEST_NAME]
        display.ask(
            f"This page needs the file {file}.",
            f"A link cannot carry a file. Upload it again, or choose another under “{label}”.",
        )
    elif asked and asked not in among:
        display.ask(f"The link has {key}={asked[:80]}, which is not one of the choices.", f"Choose under “{label}”.")
    return among.get(asked)
