from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from costmodel._doctor.check import DoctorData, doctor_document
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._progress import reporting_to
from costmodel.api._result import Result

if TYPE_CHECKING:
    import pandas as pd


class Checkup(Result[DoctorData]):
    """What `doctor` found. A check's `status` is `ok`, `missing`, `unsupported`, `skipped` or `failed`."""

    @property
    def ok(self) -> bool:
        """Whether no check failed. Something optional may still be missing, or a step skipped."""
        return self.data.ok

    @property
    def checks(self) -> "pd.DataFrame":
        """A row for each check: `group`, `name`, `status`, `detail`, `version` and `remedy`."""
        return self.to_frame()


def doctor(
    *,
    driver: StrPath | None = None,
    task: StrPath | None = None,
    set: Mapping[str, object] | None = None,
    own_desktop: bool = False,
    progress: Callable[[str, bool], None] | None = None,
) -> Checkup:
    """Says what this machine has and lacks, and how to get it. With `driver`, tries that driver step by step.

    A failed check is in the result, and is not raised. Task and driver files start programs.

    Args:
        driver: A bundled name, or the path of a driver file.
        task: The task to try it on, to the end. By default the start of `demo`, or of `calculator` on Linux.
        set: The driver's settings to change, such as `{"driver.screenshots": False}`.
        own_desktop: Let it open the app and act on the desktop or device that you are using.
        progress: Called, from another thread, with a line of text and whether it outlasts the next line.
    """
    warnings: list[str] = []
    if driver is not None:
        from costmodel._doctor.trial import try_driver

        with reporting_to(progress):
            checks, warnings = try_driver(driver, task, set or {}, own_desktop)
    elif task is not None or set or own_desktop:
        raise InputError("--task, --set and --own-desktop are for trying a driver; add --driver D")
    else:
        from costmodel._doctor.machine import check_machine

        checks = check_machine()
    ok = all(check.status != "failed" for check in checks)
    data = DoctorData(ok, None if driver is None else str(driver), checks, warnings)
    return Checkup(data, doctor_document, "checks")
