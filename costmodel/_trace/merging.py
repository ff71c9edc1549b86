"""Reading several run files as one trace."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from costmodel._inputs.errors import InputError
from costmodel._inputs.files import is_mac_sidecar
from costmodel._show.words import counted
from costmodel._trace.damage import fingerprint
from costmodel._trace.records import Episode, EpisodeEnd, Event, Span, Trace, Variant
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


def files_in(paths: Sequence[Path], patterns: Sequence[str] = ("*.jsonl",)) -> list[Path]:
    """The files named, and those in the folders named, each once."""
    if not paths:
        raise InputError("give at least one file or folder")
    files: dict[Path, Path] = {}
    for path in paths:
        inside = (file for pattern in patterns for file in path.rglob(pattern) if not is_mac_sidecar(file))
        found = sorted(inside) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no {' or '.join(patterns)} file")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def merge(traces: Mapping[str, Trace]) -> Trace:
    """Variants are never pooled: where two traces use one name, each gets its trace's name in front."""
    if len(traces) == 1:
        return next(iter(traces.values()))
    uses = Counter(name for trace in traces.values() for name in trace.variants)
    merged = Trace()
    for label, trace in traces.items():
        names = {name: f"{label}/{name}" if uses[name] > 1 else name for name in trace.variants}
        merged.header = merged.header or trace.header
        merged.warnings += trace.warnings
        merged.lost_episodes += trace.lost_episodes
        for variant in trace.variants.values():
            merged.add(replace(variant, name=names[variant.name]))
        for episode in trace.episodes.values():
            _add_renumbered(merged, episode, names[episode.start.variant])
    return merged


def labelled_runs(files: Sequence[Path]) -> dict[str, Trace]:
    """By the file's name or, where two share one, by as much of the path as tells them apart."""
    traces = read_each_once(files)
    stems = Counter(file.stem for file in traces)
    alike = {file: file.resolve() for file in traces if stems[file.stem] > 1}
    shared = os.path.commonpath(list(alike.values())) if alike else ""
    return {
        str(alike[file].relative_to(shared)) if file in alike else file.stem: trace for file, trace in traces.items()
    }


def read_runs(paths: Sequence[Path]) -> Trace:
    trace = merge(labelled_runs(files_in(paths)))
    if not trace.episodes:
        raise InputError("\n".join([f"{', '.join(map(str, paths))}: no episode was recorded", *trace.warnings]))
    return trace


def pooled(variants: Sequence[tuple[Trace, Variant]]) -> Trace:
    """The episodes of several variants as those of the first, numbered afresh. Each call keeps its own rates."""
    (first, shared), *others = variants
    pool = Trace(first.header, {shared.name: shared})
    if not others:
        pool.episodes = {episode.start.episode: episode for episode in first.episodes_of(shared.name)}
        return pool
    for trace, variant in variants:
        for episode in trace.episodes_of(variant.name):
            _add_renumbered(pool, episode, shared.name)
            for span in pool.episodes[len(pool.episodes)].spans:
                span.rates = span.rates or (variant.rates if span.tokens else None)
    return pool


def _add_renumbered(trace: Trace, episode: Episode, variant: str) -> None:
    number = len(trace.episodes) + 1
    trace.add(replace(episode.start, episode=number, variant=variant))
    records: list[Span | Event | EpisodeEnd] = [*episode.spans, *episode.events]
    for record in records + ([episode.end] if episode.end else []):
        trace.add(replace(record, episode=number))
