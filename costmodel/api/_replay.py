import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from costmodel._bundled import StrPath
from costmodel._errors import DriverError, Interrupted
from costmodel._input.model import checked
from costmodel._input.quantities import NATURAL, SECONDS
from costmodel._trace.run_file import RunWriter
from costmodel.api._profile import Profile
from costmodel.api._result import several


def replay(
    task: StrPath,
    *,
    driver: StrPath = "browser",
    wait: str | Sequence[str] = "none",
    think: float | str | None = None,
    repeat: int | str = 1,
    model: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    own_desktop: bool = False,
    monitor: bool = False,
    simulate_user: bool = False,
    steps: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Profile:
    """Drives a real driver through a task under each wait policy, and prices the loop.

    A failed episode is counted in the result. A driver that hangs or dies raises `DriverError`, whose
    `partial` holds what was measured until then. Task and driver files start programs.

    Args:
        task: A bundled name, or the path of a task file.
        driver: A bundled name, or the path of a driver file.
        wait: Wait policies. Each makes a variant, named as it is spelt here.
        think: Seconds for each model call, really slept. By default each step's `think_s`, or else 3.
        repeat: Episodes for each policy.
        model: Whose current rates and rules to price with. By default claude-sonnet-5-5.
        set: Settings to change, such as `{"driver.returns_state": True}`.
        out: Where to keep the run file. Without it, one is kept only if something fails.
        overwrite: Replace `out` if it exists.
        own_desktop: On Linux, use the current desktop and not a private one.
        monitor: Count the focus switches, raised windows, pop-ups and pointer moves of each step.
        simulate_user: Also type a character a second into another window, and count the keys that go astray.
            It implies `monitor`, and is refused on any desktop but the private one.
        steps: Also print every step. The `steps` frame is there either way.
        progress: Called, from another thread, with a line of text and whether it outlasts the next line.
    """
    # Imported here so that the commands that start no driver do not pay for them.
    from costmodel._drivers.driver_file import load_driver
    from costmodel._replay.plan import Plan, read_policies, read_settings
    from costmodel._replay.runner import Replay
    from costmodel._replay.task import load_task
    from costmodel._replay.worker import run_on_worker

    think_s = None if think is None else checked("think", think, SECONDS)
    rounds = int(checked("repeat", repeat, NATURAL))
    loaded, spec = load_task(task), load_driver(driver)
    policies = read_policies(several(wait), loaded, spec)
    settings, billing, spec = read_settings(set or {}, model, spec)
    plan = Plan(
        loaded, spec, policies, think_s, rounds, settings, billing, own_desktop, monitor or simulate_user, simulate_user
    )
    tell = progress or (lambda text, lasting: None)
    path = Path(out) if out else Path(tempfile.gettempdir(), f"costmodel-run-{secrets.token_hex(4)}.jsonl")

    with RunWriter(path, overwrite) as writer:
        running = Replay(plan, writer.add, tell)
        try:
            run_on_worker(running.run)
        except (DriverError, KeyboardInterrupt) as error:
            measured = bool(writer.trace.episodes)
            kept = f"\nEvery finished span is in {path}" if measured and not writer.broken else ""
            stop: DriverError | Interrupted = (
                DriverError(f"{running.place}: {error}{kept}")
                if isinstance(error, DriverError)
                else Interrupted(f"interrupted at {running.place}{kept}")
            )
            stop.partial = Profile(writer.trace, steps) if measured else None
            raise stop from None
    result = Profile(writer.trace, steps)
    if out or result.failed:
        tell(f"The run is in {path}", True)
    else:
        path.unlink()
    return result
