"""Starting a driver, whatever its transport."""

from contextlib import AbstractAsyncContextManager

from costmodel._drivers.base import Driver
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family
from costmodel._drivers.program import find_program
from costmodel._inputs.errors import DriverError
from costmodel._waits.clock import Clock


def check_present(spec: DriverSpec) -> None:
    """Raises `DriverError`, without starting anything, if the driver's program is not on this machine."""
    # A command of the user's own may reach another machine, or a stand-in.
    if not spec.runs_here and not spec.folder:
        raise DriverError(f"the driver {spec.name} runs only on {' and '.join(spec.file.platforms)}")
    if spec.file.transport != "playwright":
        find_program(spec)


def launch(spec: DriverSpec, family: Family, timeout_s: float, clock: Clock) -> AbstractAsyncContextManager[Driver]:
    check_present(spec)
    # Playwright and the MCP SDK each take most of a second to import.
    if spec.file.transport == "playwright":
        from costmodel._drivers import browser

        return browser.launch(spec, family, timeout_s, clock)
    if spec.file.transport == "cli":
        from costmodel._drivers import cli_driver

        return cli_driver.launch(spec, family, timeout_s)
    from costmodel._drivers import mcp_driver

    return mcp_driver.launch(spec, family, timeout_s)
