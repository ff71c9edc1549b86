"""Running a replay into a run file, and saying where it was if it stops."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from costmodel._bundled import StrPath
from costmodel._errors import DriverError, Interrupted
from costmodel._live.replay.episode import Progress
from costmodel._live.replay.lineup import Launch
from costmodel._live.replay.runner import Replay
from costmodel._live.worker import run_on_worker
from costmodel._trace.records import Event, Trace
from costmodel._trace.run_file import RunWriter


def _note_fault(writer: RunWriter, error: DriverError) -> None:
    """On the last episode, wherever it came, so that no verdict is drawn from this run later."""
    last = writer.trace.episodes[max(writer.trace.episodes)]
    step = last.spans[-1].step if last.spans else 1
    # The lines after the first may quote the screen.
    cause = {"cause": str(error).splitlines()[0]}
    with suppress(DriverError):
        writer.add(Event(last.start.episode, step, "driver_fault", last.wall_s, cause))


def run_launches(
    launches: Sequence[Launch],
    out: StrPath | None,
    overwrite: bool,
    progress: Progress | None,
    partial: Callable[[Trace], object] = lambda trace: None,
    more: Callable[[Trace], Iterable[Launch]] | None = None,
) -> Trace:
    """Without `out`, the file is kept only if something fails. `partial` makes the result that an error carries.

    `more` is given the trace, which grows as the run goes, and yields the launches that follow `launches`.
    """
    tell = progress or (lambda text, lasting: None)
    path = Path(out) if out else Path(tempfile.gettempdir(), f"costmodel-run-{secrets.token_hex(4)}.jsonl")
    with RunWriter(path, overwrite) as writer:
        running = Replay(launches, writer.add, tell, more(writer.trace) if more else None)
        try:
            run_on_worker(running.run)
        except (DriverError, KeyboardInterrupt) as error:
            measured = bool(writer.trace.episodes)
            if measured and isinstance(error, DriverError):
                _note_fault(writer, error)
            kept = f"\nEvery finished span is in {path}" if measured and not writer.broken else ""
            stop: DriverError | Interrupted = (
                DriverError(f"{running.place}: {error}{kept}")
                if isinstance(error, DriverError)
                else Interrupted(f"interrupted at {running.place}{kept}")
            )
            stop.partial = partial(writer.trace) if measured else None
            raise stop from None
    if out or any(episode.failed for episode in writer.trace.episodes.values()):
        tell(f"The run is in {path}", True)
    else:
        path.unlink()
    return writer.trace
