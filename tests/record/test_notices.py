"""What a real driver tells only once must reach the agent, even when a wait's probe is the one that is told."""

import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from tests.waits.site import serving

pytestmark = pytest.mark.live
BUTTONS = "<button id=save>Export</button><button id=ask>Ask</button>"
SCRIPT = """
save.onclick = () => setTimeout(() => location = '/file', 800);
ask.onclick = () => setTimeout(() => show(confirm('Really delete?') ? 'deleted' : 'kept'), 800);
"""


def told(driver, flags, tmp_path):
    """What the agent is sent for a click on each button, for its answer to the dialog, and for a look after that."""
    playwright = driver == "playwright-mcp"

    async def run(url):
        with family() as processes, anyio.fail_after(120):
            program = prepare(load_driver(driver), processes)
            arguments = ["-m", "costmodel", "record", "--out", "run.jsonl", *flags, "--", *program.command]
            server = StdioServerParameters(command=sys.executable, args=arguments, env=program.env, cwd=tmp_path)
            async with Client(stdio_client(server)) as client:

                async def call(tool, **arguments):
                    result = await client.call_tool(tool, arguments if playwright else {"pageId": 1, **arguments})
                    return "\n".join(part.text for part in result.content)

                async def click(name):
                    seen = await call("browser_snapshot" if playwright else "take_snapshot")
                    if playwright:
                        return seen, await call("browser_click", target=re.search(rf'"{name}".*\[ref=(\w+)', seen)[1])
                    return seen, await call("click", uid=re.search(rf'uid=(\S+) button "{name}"', seen)[1])

                await call("browser_navigate" if playwright else "navigate_page", url=url)
                (_, exported), (looked, asked) = await click("Export"), await click("Ask")
                if playwright:
                    return exported + looked, asked, await call("browser_handle_dialog", accept=True)
                return exported + looked, asked, await call("handle_dialog", action="accept")

    with serving() as site:
        return anyio.run(run, site.page(BUTTONS, SCRIPT))


@pytest.mark.parametrize("flags", [["--wait", "settle"], ["--return-state"]])
def test_playwright_mcp_reports_a_late_download_once_and_a_late_dialog(flags, tmp_path):
    exported, asked, answered = told("playwright-mcp", flags, tmp_path)
    assert (exported + asked).count("Downloading file report.csv") == 1
    assert ("Really delete?" in asked, "Modal state" in answered) == (True, False)


def test_chrome_devtools_mcp_reports_a_late_dialog(tmp_path):
    _, asked, answered = told("chrome-devtools-mcp", ["--return-state"], tmp_path)
    assert ("Really delete?" in asked, "Really delete?" in answered) == (True, False)
