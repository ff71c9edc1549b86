from collections.abc import Callable, Mapping, Sequence

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.limits import REPEATS
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import NATURAL, SECONDS
from costmodel._progress import reporting_to
from costmodel.api._profile import sources_of
from costmodel.api._profile_result import Profile
from costmodel.api._result import several


def replay(
    task: StrPath,
    *,
    driver: StrPath | Sequence[StrPath] = "browser",
    wait: str | Sequence[str] = "none",
    think: float | str | None = None,
    repeat: int | str = 1,
    model: str | None = None,
    set: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    own_desktop: bool = False,
    monitor: bool = False,
    simulate_user: bool = False,
    steps: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Profile:
    """Drives real drivers through a task under each wait policy, and prices the loop.

    A failed episode is counted in the result. A driver that hangs or dies raises `DriverError`, whose
    `partial` holds what was measured until then. Task and driver files start programs.

    Args:
        task: A bundled name, or the path of a task file.
        driver: A bundled name, or the path of a driver file. With several, variants are named `driver/policy`.
        wait: Wait policies. Each makes a variant, named as it is spelt here.
        think: Seconds for each model call, really slept. By default each step's `think_s`, or else 3.
        repeat: Episodes for each variant. Each round launches the drivers afresh.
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
    from costmodel._replay.request import Request
    from costmodel._replay.runner import run_launches
    from costmodel._replay.schedule import in_rounds
    from costmodel._replay.task import load_task

    think_s = None if think is None else checked("think", think, SECONDS)
    rounds = int(checked("repeat", repeat, NATURAL))
    REPEATS.check(rounds, "--repeat")
    request = Request(load_task(task), several(wait), think_s, set or {}, own_desktop, model)
    plans = request.side_by_side(several(driver), monitor, simulate_user)
    with reporting_to(progress):
        trace = run_launches(in_rounds(plans, rounds), out, overwrite, lambda partial: Profile(partial, steps))
    return Profile(trace, steps, sources=sources_of(trace, [str(out)] if out else []))
