"""Finding the newest session in the folders where agents usually keep their logs."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from costmodel._inputs.errors import InputError
from costmodel._logs import codex, gemini_cli
from costmodel._logs.reading import read_paths
from costmodel._show.words import counted


class _Place(NamedTuple):
    agent: str
    variable: str
    """It moves the agent's home, from `home` in the user's."""
    home: str
    folder: str
    sessions: str
    """A pattern for the files in the folder."""
    with_children: Callable[[Path, Sequence[Path]], list[Path]]
    """A session's files, given all in the folder. Empty for a file that is a child's."""


def _alone(path: Path, others: Sequence[Path]) -> list[Path]:
    """Claude Code's reader finds a transcript's children itself."""
    return [] if path.name.startswith("agent-") else [path]


_PLACES = (
    _Place("Claude Code", "CLAUDE_CONFIG_DIR", ".claude", "projects", "*/*.jsonl", _alone),
    _Place("Codex", "CODEX_HOME", ".codex", "sessions", "**/rollout*.jsonl*", codex.with_children),
    _Place("Gemini CLI", "GEMINI_CLI_HOME", "", ".gemini/tmp", "*/chats/session*.json*", gemini_cli.with_children),
)


def newest_session(tell: Callable[[str], None]) -> list[Path]:
    """The files of the last session that called a model. It tells of each folder that exists, and of its choice."""
    folders = {
        place: Path(os.environ.get(place.variable) or Path.home() / place.home).expanduser() / place.folder
        for place in _PLACES
    }
    found = {place: sorted(folder.glob(place.sessions)) for place, folder in folders.items() if folder.is_dir()}
    for place, paths in found.items():
        tell(f"{place.agent} has {counted(len(paths), 'log')} in {folders[place]}")
    dated = [(path.stat().st_mtime, path, place) for place, paths in found.items() for path in paths if path.is_file()]
    for _, path, place in sorted(dated, key=lambda each: each[:2], reverse=True):
        # A session that was opened and closed again has a log, with no call in it.
        with suppress(InputError, OSError):
            if (files := place.with_children(path, found[place])) and read_paths(files):
                tell(f"Reading the newest session, {path}. Give a folder to read all of its sessions.")
                return files
    places = ", ".join(map(str, folders.values()))
    raise InputError(f"no session that called a model was found in {places}; give a run file, a log or a folder")
