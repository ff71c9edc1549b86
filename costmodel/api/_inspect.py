from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from costmodel._inputs.bundled import StrPath, locate
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import check_writable, read_file, write_file
from costmodel._inputs.limits import YAML_BYTES
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import WHOLE
from costmodel._inputs.yaml_file import yaml_text
from costmodel._progress import reporting_to
from costmodel._replay.listing import InspectionData, NewExpect, in_one_line, inspection_document, listing, with_expects
from costmodel.api._result import Result

if TYPE_CHECKING:
    import pandas as pd


class Inspection(Result[InspectionData]):
    """What `inspect` saw."""

    @property
    def failure(self) -> str | None:
        """Why a step could not be taken. The screen is then the one that it failed on."""
        return self.data.failure

    @property
    def elements(self) -> "pd.DataFrame":
        """A row for each, with a `target` or an `expect` to paste.

        The other columns are `role`, `name`, `value`, `checked`, `disabled`, `hidden`, `options`, and `repeats`
        for one of many alike that is not printed.
        """
        return self.to_frame()


def inspect(
    task: StrPath,
    *,
    after: int | str | None = None,
    find: str | None = None,
    all: bool = False,
    driver: StrPath | None = None,
    screenshot: StrPath | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    set: Mapping[str, object] | None = None,
    own_desktop: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Inspection:
    """Shows what a driver sees in an app, as targets that can be pasted into a task. Task files start programs.

    Args:
        task: A bundled name, the path of a task file, which may have no steps yet, an HTML file or an address.
        after: How many of the task's steps to take first. By default none, or all of them with `out`.
        find: Keep only the lines that have this text, in any letter case.
        all: Print every line. By default a long table or list is cut down to examples.
        driver: By default `browser`, or `cua-driver` for a program.
        screenshot: Where to save a picture of the screen.
        out: Where to write the task again, with an `expect` for each step that had none and changed something.
        overwrite: Replace those files if they exist.
        set: The driver's settings to change, such as `{"driver.headless": False}`.
        own_desktop: On Linux, use the current desktop and not a private one.
        progress: Called, from another thread, with a line of text and whether it outlasts the next line.
    """
    from costmodel._replay.inspection import Inspector
    from costmodel._replay.request import Request
    from costmodel._replay.task import load_task, task_at
    from costmodel._replay.worker import run_on_worker

    whole = task_at(str(task)) or load_task(task, needs_steps=False)
    count = len(whole.steps) * bool(out) if after is None else int(checked("--after", after, WHOLE))
    if count > len(whole.steps) or (out and not whole.steps):
        asked = f"--after is {count}" if count else "--out adds to a task's steps"
        raise InputError(f"{asked}, and {task} has {len(whole.steps) or 'no'} steps")
    for path in filter(None, (screenshot, out)):
        check_writable(Path(path), overwrite)
    request = Request(replace(whole, steps=whole.steps[:count]), ["none"], None, set or {}, own_desktop)
    (plan,) = request.side_by_side([driver or ("cua-driver" if whole.app.command else "browser")], False, False)
    inspector = Inspector(plan, bool(screenshot), bool(out))
    with reporting_to(progress):
        run_on_worker(inspector.run)

    seen = inspector.seen
    warnings = [] if seen.whole else ["the driver's look left elements out"]
    if screenshot and inspector.picture:
        write_file(Path(screenshot), inspector.picture, overwrite)
    elif screenshot:
        warnings.append(f"{plan.driver.name} gave no screenshot")
    if out:
        source = locate("task", task)
        text = yaml_text(read_file(source, YAML_BYTES), str(source))
        write_file(Path(out), with_expects(text, inspector.expects), overwrite)
        steps = enumerate(whole.steps[: inspector.taken], 1)
        if bare := [str(number) for number, step in steps if not step.expect and number not in inspector.expects]:
            warnings.append(f"these steps changed nothing that lasts, so they have no expect: {', '.join(bare)}")
        if Path(out).absolute().parent != whole.folder:
            warnings.append(f"a file that the task names is looked for beside it, and {out} is in another folder")
    data = InspectionData(
        driver=plan.driver.name,
        after=inspector.taken,
        elements=listing(seen.targets, seen.sight.as_seen if seen.sight else seen.elements, find),
        find=find,
        all=all,
        expects=[NewExpect(step, in_one_line(each)) for step, each in inspector.expects.items() if out],
        screenshot=str(screenshot) if screenshot and inspector.picture else None,
        out=str(out) if out else None,
        failure=inspector.failure,
        warnings=warnings,
    )
    return Inspection(data, inspection_document, "elements")
