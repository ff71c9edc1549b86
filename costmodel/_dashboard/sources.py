"""The files that a page may open: those that are bundled, and those that this visitor uploaded or replayed.

A link only ever picks from these by name. Nothing in it, or in an upload, is used as a path.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Literal
from weakref import WeakSet

import streamlit as st

from costmodel._dashboard import display, url, visitor
from costmodel._inputs.bundled import DATA, bundled
from costmodel._inputs.yaml_file import read_mapping

OWN = "upload:"
SourceKind = Literal["scenario", "run", "trials"]
"""A run may be logs. Trials are what only the scoreboard takes."""
_LONGEST_NAME = 80
"""In characters, of which a file system takes 255 bytes."""
_RUNS = DATA / "runs"
_folders: WeakSet[tempfile.TemporaryDirectory[str]] = WeakSet()


@dataclass(eq=False)
class Source:
    """Equal only to itself, so that what is cached for one visitor's file is never shown for another's."""

    name: str
    """In a link. That of an upload ends in a digest, so that no other content can pass for it."""
    label: str
    paths: tuple[Path, ...]
    words: tuple[str, ...]
    """How a command names each path."""
    kind: SourceKind = "run"
    folder: tempfile.TemporaryDirectory[str] | None = None
    """Holds an upload, and goes when the source does."""
    replayed: bool = False

    @property
    def shareable(self) -> bool:
        return self.folder is None

    @property
    def path(self) -> Path:
        """Its one file, or the folder that holds just its files."""
        return self.paths[0].parent if self.paths[1:] else self.paths[0]

    @property
    def word(self) -> str:
        return self.path.name if self.paths[1:] else self.words[0]


@cache
def titled(kind: str) -> dict[str, Source]:
    return {
        name: Source(name, str(read_mapping(path)["title"]), (path,), (name,)) for name, path in bundled(kind).items()
    }


@cache
def _bundled_runs() -> dict[str, Source]:
    return {run.name: run for run in map(_of_run, sorted(_RUNS.rglob("*.jsonl")))}


def _of_run(path: Path) -> Source:
    name = path.relative_to(_RUNS).with_suffix("").as_posix()
    short = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return Source(name, name, (path,), (str(short),))


def own(kind: SourceKind) -> dict[str, Source]:
    return {name: source for name, source in list(visitor.current().files.items()) if source.kind == kind}


def runs(usable: Callable[[Source], bool] = bool) -> dict[str, Source]:
    """Any page can show any bundled run."""
    return {name: source for name, source in own("run").items() if usable(source)} | _bundled_runs()


def new_source(files: Sequence[tuple[str, bytes]]) -> Source:
    """Files of those names and contents, in a private folder that holds nothing else."""
    folder = tempfile.TemporaryDirectory(prefix=display.FOLDER_PREFIX)
    _folders.add(folder)
    names: list[str] = []
    for name, _ in files:
        safe = re.sub(r"[^\w.+ ()-]", "_", name)[-_LONGEST_NAME:].strip(". -") or "file"
        names.append(f"{len(names) + 1}-{safe}" if safe.lower() in map(str.lower, names) else safe)
    title = names[0] if len(names) == 1 else f"{min(names)} and {len(names) - 1} more"
    # The library names a folder of logs after it.
    inside = Path(folder.name, f"{Path(min(names)).stem}+{len(names) - 1}" if names[1:] else "")
    inside.mkdir(exist_ok=True)
    for name, (_, content) in zip(names, files, strict=True):
        (inside / name).write_bytes(content)
    digest = hashlib.sha256(b"".join(sorted(hashlib.sha256(content).digest() for _, content in files))).hexdigest()
    paths = tuple(inside / name for name in names)
    return Source(f"{OWN}{title}@{digest[:8]}", title, paths, tuple(names), folder=folder)


def keep(source: Source, files: dict[str, Source]) -> Source:
    """Adds it to a visitor's files, unless it is there already. A new version of a file leaves the old one be."""
    if source.name not in files:
        taken = {each.label for each in list(files.values())}
        labels = (f"{source.label} ({number})" if number > 1 else source.label for number in count(1))
        source.label = next(label for label in labels if label not in taken)
    return files.setdefault(source.name, source)


def discard_own() -> None:
    """Every visitor's files."""
    for folder in list(_folders):
        folder.cleanup()


def pick(
    label: str, key: str, among: Mapping[str, Source], default: str | None, link: Callable[[str], url.Changes]
) -> Source | None:
    """None if the link names none of them. Another's figures are never shown in its place."""
    asked = st.query_params.get(key, default)
    labels = {name: source.label for name, source in among.items()}
    url.menu(label, key, labels, asked if asked in among else None, lambda new: url.put(link(new)))
    if asked and OWN in asked and asked not in among:
        file = asked.partition(OWN)[2].partition("@")[0][:_LONGEST_NAME]
        display.ask(
            f"This page needs the file {file}.",
            f"A link cannot carry a file. Upload it in the sidebar, or choose another under “{label}”.",
        )
    elif asked and asked not in among:
        display.ask(f"The link has {key}={asked[:80]}, which is not one of the choices.", f"Choose under “{label}”.")
    return among.get(asked or "")
