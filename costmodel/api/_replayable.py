"""Which replays could start on this machine, found without starting anything."""

from collections.abc import Sequence

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import CostmodelError


def usable_waits(task: StrPath, driver: StrPath, waits: Sequence[str]) -> list[str]:
    """Those under which that driver can take that task. None, if it is not installed or is for another system."""
    from costmodel._drivers.driver_file import load_driver
    from costmodel._drivers.program import find_program
    from costmodel._replay.desktop import missing_packages
    from costmodel._replay.request import Request
    from costmodel._replay.task import load_task

    loaded, spec = load_task(task), load_driver(driver)

    def usable(wait: str) -> bool:
        try:
            if spec.file.command:
                find_program(spec)
            (plan,) = Request(loaded, [wait], None, {}, False).side_by_side([driver], False, False)
        except CostmodelError:
            return False
        return not (plan.desktop == "private" and missing_packages())

    return list(filter(usable, waits)) if spec.runs_here else []
