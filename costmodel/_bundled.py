"""Where the bundled scenarios, tasks and data are, and how a name becomes a path."""

import os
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

StrPath = str | os.PathLike[str]


def bundled(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDERS[kind].glob("*.yaml"))}


def locate(kind: str, name_or_path: StrPath, beside: Path = Path()) -> Path:
    """A file of the user's if there is one, else the bundled one of that name."""
    path = beside / os.path.expanduser(name_or_path)
    if os.path.exists(path) and not os.path.isdir(path):
        return path
    name, known = str(name_or_path), bundled(kind)
    if name.lower() in known:
        return known[name.lower()]
    found = "a folder" if name and os.path.isdir(path) else "no such file"
    nearby = [f"{name}{ending}" for ending in (".yaml", ".yml") if os.path.isfile(f"{path}{ending}")]
    remedy = f"did you mean {nearby[0]}?" if nearby else suggest(name, known)
    raise InputError(f"{name}: {found}, and no bundled {kind} has that name; {remedy}")
