"""Telling boards, run files and CSV files apart."""

from collections.abc import Sequence
from pathlib import Path

from costmodel._inputs.bundled import StrPath, bundled, locate, typed_path
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import unreadable
from costmodel._score.boards import Board, read_board
from costmodel._score.from_csv import read_csvs
from costmodel._score.from_runs import entries_of
from costmodel._score.trials import Entries
from costmodel._trace.merging import files_in, read_each_once
from costmodel._trace.records import Trace


def read_sources(sources: Sequence[StrPath], results: Sequence[Trace] = ()) -> Board | Entries:
    """`results` are runs that have been read or made already."""
    paths = [_located(source) for source in sources]
    if boards := [path for path in paths if path in bundled("board").values()]:
        if len(paths) > 1 or results:
            raise InputError(f"{boards[0].stem} is a published board, with tasks and rules of its own; score it alone")
        return read_board(boards[0])
    files = files_in(paths, ("*.jsonl", "*.csv", "*.tsv")) if paths or not results else []
    runs = [file for file in files if _holds_json(file)]
    traces = {str(path): trace for path, trace in read_each_once(runs).items()}
    traces |= {f"result {number}": trace for number, trace in enumerate(results, 1)}
    entries, tabled = entries_of(traces), read_csvs([file for file in files if file not in runs])
    taken = {variant.name for variant in entries.variants}
    for variant in tabled.variants:
        variant.name += " (CSV)" if variant.name in taken else ""
    entries = Entries(entries.variants + tabled.variants, entries.warnings + tabled.warnings)
    if not entries.variants:
        raise InputError("\n".join([f"{', '.join(map(str, sources))}: no episode was recorded", *entries.warnings]))
    return entries


def _located(source: StrPath) -> Path:
    if not str(source).strip():
        raise InputError("an empty name was given; give a file, a folder or a board")
    path = typed_path(source)
    return path if path.exists() else locate("board", source)


def _holds_json(file: Path) -> bool:
    if file.suffix.lower() in (".jsonl", ".json"):
        return True
    try:
        # A pipe can be read only once, so it is left to the CSV reader.
        if not file.is_file():
            return False
        with file.open("rb") as content:
            return content.read(2) == b'{"'
    except OSError as error:
        raise unreadable(file, error) from None
