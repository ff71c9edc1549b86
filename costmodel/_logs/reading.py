"""Reading run files, agent logs and folders of either as one trace."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from costmodel._errors import InputError
from costmodel._files import unreadable
from costmodel._logs.base import LogFile, LogFormat, Logged, Omissions
from costmodel._logs.formats import UnknownFormat, recognise
from costmodel._logs.pricing import LogPrices
from costmodel._trace.merging import files_in, labelled_runs, merge
from costmodel._trace.records import Episode, EpisodeEnd, EpisodeStart, Trace, Variant

_PATTERNS = ("*.jsonl", "*.ndjson", "*.json")
# A look is stale against what the agent expected, and no log holds that.
_NEVER_LOGGED = ("stale_looks", "forced_looks")


def read_paths(paths: Sequence[Path]) -> Trace:
    """Each run file keeps its variants. The logs together form one more, an episode each."""
    omissions = Omissions()
    try:
        runs, logs = _sort(paths, omissions)
        traces = labelled_runs(runs)
        if logs and (logged := _read_logs(_name(paths), logs, omissions)).episodes:
            traces["logs" if "logs" not in traces else "agent logs"] = logged
    except OSError as error:
        raise unreadable(error.filename or paths[0], error) from None
    trace = merge(traces)
    trace.warnings[:0] = omissions.warnings()
    if not trace.episodes:
        problem = "no episode was recorded" if runs else "holds no model call"
        raise InputError("\n".join([f"{', '.join(map(str, paths))}: {problem}", *trace.warnings]))
    return trace


def _sort(paths: Sequence[Path], omissions: Omissions) -> tuple[list[Path], dict[LogFormat, list[LogFile]]]:
    """A file that was named must be of a known format. A folder may hold others too."""
    runs: list[Path] = []
    logs: dict[LogFormat, list[LogFile]] = defaultdict(list)
    named, refusal = set(paths), None
    for path in files_in(paths, _PATTERNS):
        if path not in named and (path.name.endswith(".meta.json") or not path.is_file()):
            continue
        try:
            known, whole = recognise(path)
        except UnknownFormat as error:
            if path in named:
                raise
            refusal = refusal or error
            omissions.add(path, "file(s) of no known format left out")
            continue
        if isinstance(known, LogFormat):
            logs[known].append(LogFile(path, omissions, whole))
        else:
            runs.append(path)
    if refusal and not runs and not logs:
        raise refusal
    return runs, logs


def _name(paths: Sequence[Path]) -> str:
    if len(paths) > 1:
        return "logs"
    return (paths[0].resolve().name if paths[0].is_dir() else paths[0].stem) or "logs"


def _episodes(logs: dict[LogFormat, list[LogFile]], omissions: Omissions) -> Iterator[tuple[LogFormat, Logged]]:
    for known, files in logs.items():
        for logged in known.read(files):
            if any(span.kind == "model" for span in logged.spans):
                yield known, logged
            else:
                omissions.add(logged.path, "log(s) with no model call of their own left out")


def _read_logs(name: str, logs: dict[LogFormat, list[LogFile]], omissions: Omissions) -> Trace:
    trace, prices = Trace(), LogPrices()
    formats: dict[LogFormat, None] = {}
    models: Counter[str] = Counter()
    for number, (known, logged) in enumerate(_episodes(logs, omissions), 1):
        formats[known] = None
        prices.price(logged)
        trace.episodes[number] = _episode(number, name, logged)
        calls = [span for span in logged.spans if span.kind == "model"]
        models.update([span.model for span in calls if span.model and span.agent is None])
        if "model_calls" not in logged.unknown:
            uncounted = [span for span in calls if span.tokens is None]
            omissions.add(logged.path, "call(s) have no token count, and are left out of the cost", len(uncounted))
    trace.warnings += prices.warnings()
    priced = [any(span.rates for span in episode.spans) for episode in trace.episodes.values()]
    if any(priced) and not all(priced):
        trace.warnings.append(f"{priced.count(False):,} episode(s) have no cost at all; the mean is of the others")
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
