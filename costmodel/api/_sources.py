"""What a function may be given where it reads runs: a path, or the result of another function."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._models.listing import listing_of
from costmodel._trace.merging import merge
from costmodel._trace.records import Trace
from costmodel.api._record import Recording
from costmodel.api._result import Result

_Data = TypeVar("_Data", covariant=True)


class RunResult(Result[_Data]):
    """A result that holds the episodes that it was made from, so that another function can take it for a path."""

    _trace: Trace


Source = StrPath | RunResult[object] | Recording


def split(sources: Sequence[Source]) -> tuple[list[StrPath], list[Trace]]:
    """Those that have yet to be read, and the runs of the rest."""
    paths: list[StrPath] = []
    traces = []
    for source in sources:
        if isinstance(source, RunResult):
            traces.append(source._trace)
        elif isinstance(source, Result):
            raise InputError(
                f"a {type(source).__name__} holds no run; give a path, or what profile, replay or record gave"
            )
        elif not isinstance(source, Recording):
            paths.append(source)
        elif source.run:
            paths.append(source.run)
        else:
            raise InputError("that recording holds no run, as no call was seen")
    return paths, traces


def read(sources: Sequence[Source], model: str | None = None) -> Trace:
    """As one trace. `model` is that of the logged calls that name none."""
    from costmodel._logs.reading import read_paths

    paths, traces = split(sources)
    named = {f"result {number}": trace for number, trace in enumerate(traces, 1)}
    if model:
        listing_of(model)
    if paths or not traces:
        named["files"] = read_paths([Path(path) for path in paths], model)
    return merge(named)


def is_read_in_a_folder(name: str) -> bool:
    """Whether a file of that name is read as a run or a log when it is its folder that is given."""
    from costmodel._logs.files import READ_NAMES

    return bool(READ_NAMES.fullmatch(name))


def words_for(sources: Sequence[Source], model: str | None) -> list[str]:
    """How a command would be given the same runs. Empty if any is in no file."""
    paths, traces = split(sources)
    return [] if traces else [*map(str, paths), *(["--model", model] if model else [])]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Large logs make many objects and few cycles, so collecting as they are read only takes time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
