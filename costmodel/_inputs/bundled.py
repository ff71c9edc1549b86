"""Where the bundled scenarios, tasks and data are, and how a name becomes a path."""

from os import PathLike
from pathlib import Path

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.files import unreadable

_PACKAGE = Path(__file__).parents[1]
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


def typed_path(typed: StrPath, beside: Path = Path()) -> Path:
    """With `~` spelt out. Asking whether the result exists raises nothing."""
    try:
        path = beside / Path(typed).expanduser()
        path.exists()
    except RuntimeError:
        return beside / typed  # a name that starts with ~ and is nobody's home
    except OSError as error:
        raise unreadable(str(typed)[:200], error) from None
    return path


def locate(kind: str, name_or_path: StrPath, beside: Path = Path()) -> Path:
    """A file of the user's if there is one, else the bundled one of that name."""
    path = typed_path(name_or_path, beside)
    if path.exists() and not path.is_dir():
        return path
    name, known = str(name_or_path), bundled(kind)
    if name.lower() in known:
        return known[name.lower()]
    found = "a folder" if name and path.is_dir() else "no such file"
    nearby = [name + ending for ending in (".yaml", ".yml") if typed_path(name + ending, beside).is_file()]
    remedy = f"did you mean {nearby[0]}?" if nearby else suggest(name, known)
    raise InputError(f"{name}: {found}, and no bundled {kind} has that name; {remedy}")
