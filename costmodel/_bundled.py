"""Where the bundled scenarios, tasks and data are, and how a name becomes a path."""

from os import PathLike
from pathlib import Path

from costmodel._errors import InputError, suggest

_PACKAGE = Path(__file__).parent
# An editable install runs from the checkout, which has no `_bundle`, so it never sees a stale copy.
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
DATA = ROOT / "data"
_FOLDERS = {
    "scenario": ROOT / "scenarios",
    "task": ROOT / "scenarios" / "tasks",
    "driver": DATA / "drivers",
    "board": DATA / "published" / "boards",
}

StrPath = str | PathLike[str]


def bundled(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDERS[kind].glob("*.yaml"))}


def locate(kind: str, name_or_path: StrPath, beside: Path = Path()) -> Path:
    """A file of the user's if there is one, else the bundled one of that name."""
    path = beside / Path(name_or_path).expanduser()
    if path.is_file():
        return path
    name, known = str(name_or_path), bundled(kind)
    if name.lower() in known:
        return known[name.lower()]
    raise InputError(f"{name}: no such file, and no bundled {kind} has that name; {suggest(name, known)}")
