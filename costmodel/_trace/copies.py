"""Counting an episode once, however many files hold it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from costmodel._terminal import counted
from costmodel._trace.damage import fingerprint
from costmodel._trace.records import Episode, Trace
from costmodel._trace.run_file import read_run


def read_each_once(files: Sequence[Path]) -> dict[Path, Trace]:
    """An episode is kept in the fullest file that holds it. A file with nothing of its own is dropped."""
    traces = {file: read_run(file) for file in files}
    kept: dict[object, list[tuple[Path, Episode]]] = {}
    held = [(file, episode) for file, trace in traces.items() for episode in trace.episodes.values()]
    originals: dict[Path, list[Path]] = {}
    held.sort(key=lambda each: (each[1].end is None, -len(traces[each[0]].episodes)))
    for file, episode in held:
        header = traces[file].header
        twins = kept.setdefault((header and header.date, episode.start.episode, episode.start.date), [])
        if original := next((other for other, twin in twins if _is_copy(episode, twin)), None):
            originals.setdefault(file, []).append(original)
            del traces[file].episodes[episode.start.episode]
        else:
            twins.append((file, episode))
    _report(traces, originals)
    return {file: trace for file, trace in traces.items() if trace.episodes or file not in originals}


def _is_copy(episode: Episode, of: Episode) -> bool:
    own, other = ({fingerprint(span) for span in each.spans} for each in (episode, of))
    return own <= other if episode.end is None else own == other and episode.failed == of.failed


def _report(traces: Mapping[Path, Trace], originals: Mapping[Path, Sequence[Path]]) -> None:
    for file, (original, *more) in originals.items():
        if traces[file].episodes:
            warning = f"{file} repeats {counted(1 + len(more), 'episode')} of {original}; each is counted once"
        else:
            warning = f"{file} is a copy of {original}, so it is left out"
        traces[original].warnings.append(warning)
