from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from costmodel._evidence.suite_wording import suite_charts, suite_document
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import DriverError, InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import SECONDS
from costmodel._predict.scores import EPISODES_AT_A_POINT
from costmodel._progress import reporting_to, tell
from costmodel.api._calibrate import calibrate
from costmodel.api._replay import replay
from costmodel.api._result import Result, frame, several
from costmodel.api._tune import tune

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._evidence.suite import Judged  # noqa: F401 (the base class names it)


_WAITS = ("settle", "network-idle", "arc")
_WEB_DRIVERS = ("playwright-mcp", "chrome-devtools-mcp")
_LATENCIES_S = (0, 0.3)


class Suite(Result["Judged"]):
    """The waits side by side on real apps, and how well each was predicted."""

    @property
    def leaderboard(self) -> "pd.DataFrame":
        """A row for each wait or driver in each group of tasks."""
        return frame(self.data.leaderboard)

    @property
    def desktop(self) -> "pd.DataFrame":
        """A row for each wait on each group of desktop apps."""
        return frame(self.data.desktop)

    @property
    def winners(self) -> "pd.DataFrame":
        """For each board, the wait that loses least between each two latencies of the model."""
        return frame(self.data.winners)


def suite(
    runs: StrPath | None = None,
    *,
    model_latency: float | str = 3,
    out: StrPath | None = None,
    task: StrPath | Sequence[StrPath] = (),
    wait: str | Sequence[str] = (),
    driver: StrPath | Sequence[StrPath] | None = None,
    latency: float | str | Sequence[float | str] = (),
    think: float | str = 1,
    repeat: int | str = 5,
    progress: Callable[[str, bool], None] | None = None,
) -> Suite:
    """Ranks the waits on a suite of real apps, and judges the predictions for them.

    Args:
        runs: A folder of stored runs to judge. By default the bundled ones.
        model_latency: Seconds that a call to your model takes, which is what a stale look loses.
        out: A folder to replay the suite into, and then judge. What it already holds is not replayed again.
        task: Tasks, or the groups `held-out` and `development`. By default the whole suite.
        wait: The waits to replay beside those that `tune` picks. By default settle, network-idle and arc.
        driver: Web drivers to replay once each, as they ship. By default Playwright MCP and chrome-devtools-mcp.
        latency: Seconds to add to a web app's requests. Each makes a case. By default 0 and 0.3.
        think: Seconds for each model call, really slept.
        repeat: Episodes for each wait.
        progress: As in `replay`.
    """
    from costmodel._evidence.load import busy_warnings
    from costmodel._evidence.suite import judge
    from costmodel._evidence.suite_boards import STORED, UNTIL

    model_latency_s, warnings = checked("model_latency", model_latency, SECONDS), []
    if out is None:
        if task or wait or driver is not None or latency != () or (str(think), str(repeat)) != ("1", "5"):
            raise InputError("stored runs take no settings; give --out FOLDER to replay with them")
    elif runs is not None:
        raise InputError("give either a folder of runs to judge, or --out to replay into one")
    else:
        drivers = _WEB_DRIVERS if driver is None else several(driver)
        latencies_s = [checked("latency", each, SECONDS) for each in several(latency) or _LATENCIES_S]
        for folder, settings in list(_cases(Path(out), several(task), latencies_s)):
            warnings += busy_warnings()
            settings |= {"think": think, "repeat": repeat, "progress": progress}
            try:
                _replay_case(folder, settings, several(wait) or _WAITS, drivers)
            except DriverError as error:
                if not (folder / f"{UNTIL}.jsonl").exists():
                    raise
                warnings.append(f"{folder.name} is unfinished: {error}")
    data = judge(Path(out or runs or STORED), model_latency_s)
    data.warnings[:0] = dict.fromkeys(warnings)
    return Suite(data, suite_document, lambda data: data.leaderboard or data.desktop, suite_charts)


def _cases(out: Path, asked: Sequence[StrPath], latencies_s: Sequence[float]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each one's folder, and the arguments of its replays."""
    from costmodel._evidence.suite import task_groups
    from costmodel._replay.task import load_task

    groups = task_groups()
    for each in asked or groups:
        members: list[StrPath] = [name for name, group in groups.items() if group == each]
        for task in members or [each]:
            name = Path(task).stem
            if load_task(task).app.command:
                yield out / name, {"task": task, "driver": "cua-driver"}
                continue
            for seconds in latencies_s:
                settings = {"task": task, "driver": "browser", "set": {"app.latency_s": seconds}}
                yield out / f"{name}-{1000 * seconds:g}ms", settings


def _replay_case(folder: Path, settings: dict[str, Any], waits: Sequence[str], drivers: Sequence[StrPath]) -> None:
    from costmodel._evidence.suite import DRIVERS, TUNED, WAITS
    from costmodel._evidence.suite_boards import BEST_FIXED, UNTIL

    def run(part: str, **changes: Any) -> None:
        # A part gets its name only when it is whole, so that a suite that was stopped can go on.
        unfinished = folder / f"{part}.unfinished.jsonl"
        with reporting_to(settings["progress"]):
            tell(f"{folder.name}: {part}", lasting=True)
        replay(**settings | changes, out=unfinished, overwrite=True)
        unfinished.replace(folder / f"{part}.jsonl")

    def lacks(part: str) -> bool:
        return not (folder / f"{part}.jsonl").exists()

    folder.mkdir(parents=True, exist_ok=True)
    on_web = settings["driver"] == "browser"
    if lacks(UNTIL):
        run(UNTIL, wait="until")
    if lacks(WAITS):
        run(WAITS, wait=waits if on_web else "arc")
    for part, kinds in ((BEST_FIXED, ["fixed"]), (TUNED, [])):
        if lacks(part):
            scenario = calibrate(folder / f"{UNTIL}.jsonl").scenario
            (best,) = tune(scenario, policy=kinds, episodes=EPISODES_AT_A_POINT).best.values()
            run(part, wait=best or "none")
    if on_web and drivers and lacks(DRIVERS):
        run(DRIVERS, driver=drivers, repeat=1)
