"""Telling what uploaded files are. A file that is refused changes nothing."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from costmodel._dashboard import limits, results, sources
from costmodel._dashboard.question import asked
from costmodel._dashboard.sources import Source, SourceKind
from costmodel._inputs.errors import CostmodelError, InputError
from costmodel._scenario.loading import load_scenario
from costmodel._trace.run_file import is_run_file

_MOST_SCENARIO_MB = 2
_BY_ENDING: dict[str, SourceKind] = {".yaml": "scenario", ".yml": "scenario", ".csv": "trials", ".tsv": "trials"}


def _scenario(source: Source) -> object:
    """Loaded by its path too, so that a message names the file."""
    if source.paths[1:] or source.paths[0].stat().st_size > _MOST_SCENARIO_MB * 1e6:
        raise InputError(f"{source.label}: the page takes a scenario as one file of up to {_MOST_SCENARIO_MB} MB")
    loaded = load_scenario(source.paths[0])
    limits.check_scenario(loaded)
    loaded.warnings()
    return asked(source, (), ()).report


_READERS: dict[SourceKind, Callable[[Source], object]] = {
    "run": results.profile,
    "scenario": _scenario,
    "trials": results.score,
}


def _likely_kind(name: str) -> SourceKind:
    return _BY_ENDING.get(PurePath(name).suffix.lower(), "run")


def sorted_out(files: Sequence[tuple[str, bytes]]) -> list[Source]:
    """Logs that come together are one set, since a session can span files. Any other file stands alone."""
    alone, logs = [], []
    for file in files:
        source = sources.new_source([file])
        if _likely_kind(file[0]) != "run" or is_run_file(source.path) or not files[1:]:
            alone.append(source)
        else:
            logs.append(file)
    return alone + ([sources.new_source(logs)] if logs else [])


def combined(parts: Sequence[Source]) -> Source:
    return sources.new_source([(path.name, path.read_bytes()) for part in parts for path in part.paths])


def refusal(source: Source) -> str | None:
    """Gives the source the kind that it can be read as. Failing that, says why it is not what its name suggests."""
    likely, reasons = _likely_kind(source.words[0]), []
    kinds: list[SourceKind] = ["run"] if is_run_file(source.paths[0]) else [*_READERS]
    for kind in sorted(kinds, key=lambda each: each != likely):
        try:
            with limits.time_limit():
                _READERS[kind](source)
        except CostmodelError as error:
            reasons.append(str(error))
        except Exception as error:  # whatever a file holds, the page must carry on
            reasons.append(f"{source.label}: could not be read ({type(error).__name__}: {error})")
        else:
            source.kind = kind
            return None
    return reasons[0]
