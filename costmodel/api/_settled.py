from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from costmodel import _settle
from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import SECONDS
from costmodel._settle import Settled as Settled
from costmodel._settle.command import run_settled
from costmodel._settle.waiting import CAP_S

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page


def settled(
    page: "Page | AsyncPage | None" = None,
    *,
    cdp: str | int | None = None,
    display: str | None = None,
    screenshot: Callable[[], object] | None = None,
    cap_s: float | str = CAP_S,
    quiet_s: float | str | None = None,
) -> Settled:
    """Waits, at the end of a `with` or `async with` block, for the work that the block started.

        with api.settled(page):
            page.get_by_role("button", name="Save").click()

    Give one of the first four arguments. Entering the block raises `ConnectionError` if that cannot be watched.
    Put a browser's first navigation in such a block too, so that the page is followed from its start. Under
    `record --agent`, the block is recorded as an action and a wait.

    Args:
        page: A page of Playwright's sync or async API.
        cdp: The DevTools address of a Chromium that anything drives: a `ws://` or `http://` address, or a local port.
        display: An X11 display, such as `:1`.
        screenshot: A function that gives the screen as an image file's bytes, a Pillow image or an array.
        cap_s: The longest wait. Reaching it raises nothing: a warning is logged, and `outcome` is `timed_out`.
        quiet_s: For how long the app must have been idle. By default that depends on what is watched.
    """
    cap = checked("cap_s", cap_s, SECONDS)
    quiet = None if quiet_s is None else checked("quiet_s", quiet_s, SECONDS)
    try:
        return _settle.settled(page, cdp=cdp, display=display, screenshot=screenshot, cap_s=cap, quiet_s=quiet)
    except ValueError as error:
        raise InputError(f"settled: {error}") from None


def settle(
    command: Sequence[str],
    *,
    cdp: str | int | None = None,
    display: str | None = None,
    cap_s: float | str = CAP_S,
    quiet_s: float | str | None = None,
    verbose: bool = False,
) -> int:
    """Runs a command inside `settled`, and gives its exit code. What was left running is named on standard error.

    Args:
        command: The action's command, word by word. One that fails is not waited on.
        cdp: As in `settled`.
        display: As in `settled`. By default $DISPLAY. The command runs on it.
        cap_s: As in `settled`.
        quiet_s: As in `settled`.
        verbose: Also say so when the app is ready.
    """
    cap = checked("cap_s", cap_s, SECONDS)
    quiet = None if quiet_s is None else checked("quiet_s", quiet_s, SECONDS)
    try:
        return run_settled(command, cdp, display, cap, quiet, verbose)
    except ValueError as error:
        raise InputError(f"settle: {error}") from None
