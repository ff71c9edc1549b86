"""Reading run files, agent logs and folders of either as one trace."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from costmodel._inputs.errors import InputError
from costmodel._inputs.files import is_mac_sidecar, unreadable
from costmodel._logs.base import LogFile, LogFormat, Logged, Omissions, inflected, without_copies
from costmodel._logs.files import LOG_LIKE_NAMES, READ_NAMES, TEXT_ENDINGS
from costmodel._logs.formats import BrokenFile, UnknownFormat, recognise
from costmodel._logs.thread import drop_stalls, seconds
from costmodel._trace.merging import labelled_runs, merge
from costmodel._trace.pricing import PriceBook
from costmodel._trace.records import Episode, EpisodeEnd, EpisodeStart, Event, Span, Trace, Variant

# A look is stale against what the agent expected, and no log holds that.
_NEVER_LOGGED = ("stale_looks", "forced_looks")


def read_paths(paths: Sequence[Path], model: str | None = None) -> Trace:
    """Each run file keeps its variants. The logs together form one more, an episode each.

    `model` is that of the logged calls that name none.
    """
    omissions = Omissions()
    try:
        runs, logs = _sort(paths, omissions)
        traces = labelled_runs(runs)
        logged = _read_logs(paths, logs, omissions, model)
        if logged.episodes:
            traces["logs" if "logs" not in traces else "agent logs"] = logged
    except OSError as error:
        raise unreadable(error.filename or paths[0], error) from None
    trace = merge(traces)
    trace.lost_episodes += 0 if logged.episodes else logged.lost_episodes
    trace.warnings[:0] = omissions.warnings()
    if not trace.episodes:
        problem = "no episode was recorded" if runs else "holds no model call"
        raise InputError("\n".join([f"{', '.join(map(str, paths))}: {problem}", *trace.warnings]))
    return trace


def read_by_folder(paths: Sequence[Path], model: str | None = None) -> tuple[Trace, dict[str, Path]]:
    """Each path gives variants of its own, or each folder in it if there is one path. Also gives each one's path."""
    warnings = []
    if len(paths) == 1 and paths[0].is_dir():
        inside = sorted(paths[0].iterdir())
        if folders := [path for path in inside if any(READ_NAMES.fullmatch(each.name) for each in path.rglob("*"))]:
            if loose := sum(bool(READ_NAMES.fullmatch(path.name)) for path in inside):
                warnings.append(f"{paths[0]}: {inflected(loose, 'file{s} in none of its folders {is|are} left out')}")
            paths = folders
    names = Counter(_name(path) for path in paths)
    labelled = {_name(path) if names[_name(path)] == 1 else str(path): path for path in paths}
    traces = {label: read_paths([path], model) for label, path in labelled.items()}
    trace = merge(traces) if traces else read_paths(paths)
    trace.warnings += warnings
    origins = [labelled[label] for label, each in traces.items() for _ in each.variants]
    return trace, dict(zip(trace.variants, origins, strict=True))


def _files_in(folder: Path, omissions: Omissions) -> list[Path]:
    def refused(error: OSError) -> None:
        omissions.add(Path(error.filename), "folder{s} cannot be read, and {is|are} left out", lost=True)

    found = []
    inside = (Path(root, name) for root, _, names in os.walk(folder, onerror=refused) for name in names)
    for path in sorted(each for each in inside if not is_mac_sidecar(each)):
        if READ_NAMES.fullmatch(path.name):
            found += [path] if path.is_file() else []
        elif LOG_LIKE_NAMES.fullmatch(path.name) or _is_log_in_text(path):
            omissions.add(path, "file{s} that {looks|look} like a log {is|are} not read unless named")
    if not found:
        raise InputError("\n".join([f"{folder}: holds no *.jsonl, *.ndjson or *.json file", *omissions.warnings()]))
    return found


def _is_log_in_text(path: Path) -> bool:
    with suppress(InputError, OSError):
        return path.suffix.lower() in TEXT_ENDINGS and bool(recognise(path))
    return False


def _sort(paths: Sequence[Path], omissions: Omissions) -> tuple[list[Path], dict[LogFormat, list[LogFile]]]:
    """A file that was named must be of a known format. A folder may hold others too."""
    runs: list[Path] = []
    logs: dict[LogFormat, list[LogFile]] = defaultdict(list)
    named, refusal = set(paths), None
    if not paths:
        raise InputError("give at least one file or folder")
    found = (file for path in paths for file in (_files_in(path, omissions) if path.is_dir() else [path]))
    for path in {file.resolve(): file for file in found}.values():
        try:
            known, whole = recognise(path)
        except UnknownFormat as error:
            if path in named:
                raise
            refusal = refusal or error
            omissions.add(path, "file{s} of no known format left out", lost=isinstance(error, BrokenFile))
            continue
        if isinstance(known, LogFormat):
            logs[known].append(LogFile(path, omissions, whole))
        else:
            runs.append(path)
    if refusal and not runs and not logs:
        raise refusal
    return runs, logs


def _name(path: Path) -> str:
    return (path.resolve().name if path.is_dir() else path.stem) or "logs"


def _name_of_set(given: Sequence[Path], sessions: Sequence[Path]) -> str:
    """After the first of the paths that holds a session's own log, as the file of a subagent says little."""
    own = {each for path in sessions for each in (path, *path.parents)}
    first, *rest = [path for path in dict.fromkeys(given) if path in own] or given[:1]
    return f"{_name(first)} and {len(rest):,} more" if rest else _name(first)


def _episodes(logs: dict[LogFormat, list[LogFile]], omissions: Omissions) -> Iterator[tuple[LogFormat, Logged]]:
    for known, files in logs.items():
        read = []
        for logged in known.read(files):
            if any(span.kind == "model" for span in logged.spans):
                read.append(logged)
            else:
                omissions.add(logged.path, "log{s} with no model call of {its|their} own left out")
        for logged in without_copies(read, lambda each: (each.path, each.marks), omissions):
            drop_stalls(logged, omissions)
            yield known, logged


def _price(logged: Logged, prices: PriceBook, model: str | None) -> None:
    """A log with no date is priced at the rates of noon today, in UTC."""
    zero_s, usages = seconds(logged.date or datetime.now(UTC).replace(hour=12, minute=0)), logged.usages
    spans: list[Span] = []
    for span in logged.spans:
        if span.tokens:
            span.model = span.model or model
            if usages and (usage := usages.get(id(span))):
                spans += prices.bill(span, replace(usage, tokens=span.tokens), zero_s + span.start_s)
                continue
            prices.price(span, zero_s + span.start_s)
        spans.append(span)
    logged.spans = spans


def _read_logs(
    paths: Sequence[Path], logs: dict[LogFormat, list[LogFile]], omissions: Omissions, model: str | None
) -> Trace:
    trace, prices = Trace(), PriceBook()
    formats: dict[LogFormat, None] = {}
    models: Counter[str] = Counter()
    read = list(_episodes(logs, omissions))
    name = _name_of_set(paths, [each.path for _, each in read])
    trace.lost_episodes = len(
        omissions.incomplete - {path for _, each in read for path in (each.path, *each.other_paths)}
    )
    for number, (known, logged) in enumerate(read, 1):
        formats[known] = None
        if not omissions.incomplete.isdisjoint((logged.path, *logged.other_paths)):
            logged.events.append(Event(0, 1, "incomplete", 0))
        if logged.open_ended:
            logged.events.append(Event(0, 1, "open_ended", 0))
        _price(logged, prices, model)
        trace.episodes[number] = _episode(number, name, logged)
        calls = [span for span in logged.spans if span.kind == "model"]
        models.update([span.model for span in calls if span.model and span.agent is None])
        if "model_calls" not in logged.unknown:
            uncounted = [span for span in calls if span.tokens is None]
            what = "call{s} {has|have} no token count, and {is|are} left out of the cost"
            omissions.add(logged.path, what, len(uncounted))
    trace.warnings += prices.warnings()
    priced = [any(span.rates for span in episode.spans) for episode in trace.episodes.values()]
    if any(priced) and not all(priced):
        what = "episode{s} {has|have} no cost at all, so the mean cost is a lower bound"
        trace.warnings.append(inflected(priced.count(False), what))
    counted = any(span.tokens for episode in trace.episodes.values() for span in episode.spans)
    trace.add(
        Variant(
            name,
            model=max(models, key=models.__getitem__, default=None),
            tokens_basis="reported" if counted else None,
            origin="log",
            log_formats=[known.name for known in formats],
            limits=list(dict.fromkeys(limit for known in formats for limit in known.limits)),
        )
    )
    return trace


def _episode(number: int, variant: str, logged: Logged) -> Episode:
    """A step is one model call and what it set off."""
    step = 0
    for span in logged.spans:
        if span.kind == "model" and span.purpose != "gap":
            step += 1
        span.episode, span.step = number, step or 1
    for event in logged.events:
        event.episode = number
    unknown = (*_NEVER_LOGGED, *logged.unknown)
    start = EpisodeStart(number, variant, date=logged.date, source=str(logged.path), unknown=unknown)
    end = EpisodeEnd(number, logged.wall_s, logged.failure is not None, logged.failure)
    return Episode(start, logged.spans, logged.events, end)
