"""The files that a page may open: those that are bundled, and those that this visitor uploaded or replayed.

A link only ever picks from these by name. Nothing in it, or in an upload, is used as a path.
"""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from weakref import WeakSet

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from costmodel._bundled import DATA, bundled
from costmodel._dashboard import display, limits, url
from costmodel._errors import CostmodelError
from costmodel._input.yaml_file import read_mapping

_OWN = "upload:"
_LONGEST_NAME = 80
"""In characters, of which a file system takes 255 bytes."""
_RUNS = DATA / "runs"
_folders: WeakSet[tempfile.TemporaryDirectory[str]] = WeakSet()


@dataclass(frozen=True, eq=False)
class Source:
    """Equal only to itself, so that what is cached for one visitor's file is never shown for another's."""

    name: str
    label: str
    paths: tuple[Path, ...]
    words: tuple[str, ...]
    """How a command names it."""
    folder: tempfile.TemporaryDirectory[str] | None = None
    """Holds an upload, and goes when the source does."""

    @property
    def shareable(self) -> bool:
        return self.folder is None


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


def own(kind: str) -> dict[str, Source]:
    kept: dict[str, Source] = st.session_state.setdefault(f"own {kind}", {})
    return kept


def runs() -> dict[str, Source]:
    return own("run") | _bundled_runs()


def new_source(names: Sequence[str], how: str) -> Source:
    """Places for files of those names, in a private folder that holds nothing else."""
    folder = tempfile.TemporaryDirectory(prefix=display.FOLDER_PREFIX)
    _folders.add(folder)
    files: list[str] = []
    for name in names:
        safe = re.sub(r"[^\w.+ ()-]", "_", name)[-_LONGEST_NAME:].strip(". -") or "file"
        files.append(f"{len(files) + 1}-{safe}" if safe.lower() in map(str.lower, files) else safe)
    title = files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1} more"
    paths = tuple(Path(folder.name, file) for file in files)
    return Source(f"{_OWN}{title}", f"{title} ({how})", paths, tuple(files), folder)


def discard_own() -> None:
    """Every visitor's files."""
    for folder in list(_folders):
        folder.cleanup()


def upload(
    label: str, kind: str, check: Callable[[Source], object], several: bool = False, most_mb: int | None = None
) -> Source | None:
    """Gives a source once, when it arrives and passes the check. One that fails changes nothing."""
    key = f"upload {kind}"
    given = st.file_uploader(label, accept_multiple_files=several, key=key, max_upload_size=most_mb)
    files: list[UploadedFile] = [given] if isinstance(given, UploadedFile) else list(given or ())
    arrival, source = [file.file_id for file in files], None
    seen, refusal = st.session_state.get(f"{key} seen", ([], None))
    if arrival != seen:
        source, refusal = _admit(files, check) if files else (None, None)
        st.session_state[f"{key} seen"] = arrival, refusal
    if refusal:
        display.error(f"The upload was not used. {refusal}")
    if source and kind != "scenario":
        source = _renamed(source, own(kind))
    if source:
        own(kind)[source.name] = source
    return source


def _renamed(source: Source, taken: Mapping[str, Source]) -> Source:
    """Two runs to compare often share a file name. A scenario that comes again is a new version of itself."""
    suffix = next(each for n in count(1) if source.name + (each := f" {n}" if n > 1 else "") not in taken)
    return replace(source, name=source.name + suffix, label=source.label + suffix)


def _admit(files: Sequence[UploadedFile], check: Callable[[Source], object]) -> tuple[Source | None, str | None]:
    source = new_source([file.name for file in files], "uploaded")
    try:
        for file, path in zip(files, source.paths, strict=True):
            path.write_bytes(file.getvalue())
        with limits.time_limit():
            check(source)
    except CostmodelError as error:
        return None, str(error)
    except Exception as error:  # whatever a file holds, the page must carry on
        return None, f"{', '.join(source.words)}: could not be read ({type(error).__name__}: {error})"
    return source, None


def pick(
    label: str, key: str, among: Mapping[str, Source], default: str | None, open_it: Callable[[str], None]
) -> Source:
    asked = st.query_params.get(key, "")
    if _OWN in asked and asked not in among:
        name = default if default and default in among else next(iter(among))
        file = asked.partition(_OWN)[2][:80]
        display.warning(
            f"This link was made with the file {file}, which a link cannot carry. These figures are for "
            f"“{among[name].label}” instead, until you upload that file."
        )
    else:
        name = url.chosen(key, list(among), default)
    st.selectbox(label, list(among), format_func=lambda each: among[each].label, **url.bound(key, name, open_it))
    return among[name]
