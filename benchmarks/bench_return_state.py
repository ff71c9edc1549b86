"""A scripted MCP client does a suite task on Playwright MCP, directly and through `record --return-state`."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.figures import Figure
from costmodel._actions.elements import Element
from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._live.replay.apps import Apps
from costmodel._live.task import load_task

_TASK, _THINK_S, _ROUNDS = "datasette-browse", 1, 3


class _Agent:
    """It looks only when what it was last sent lacks what it needs. Each call costs it a think."""

    def __init__(self, client: Client) -> None:
        self._client, self._seen, self.calls = client, list[Element](), 0

    async def call(self, tool: str, **arguments: str) -> None:
        await anyio.sleep(_THINK_S)
        result = await self._client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        text = "\n".join(part.text for part in result.content)
        self._seen, self.calls = parse_snapshot(text.partition("```yaml\n")[2].partition("\n```")[0]), self.calls + 1

    async def see(self, wanted: Callable[[Sequence[Element]], object]) -> Sequence[Element]:
        while not wanted(self._seen):
            await self.call("browser_snapshot")
        return self._seen


async def _work(proxied: bool) -> tuple[int, float]:
    task = load_task(_TASK)
    with family() as processes, anyio.fail_after(180):
        program = prepare(load_driver("playwright-mcp"), processes)
        proxy = [sys.executable, "-m", "costmodel", "record", "--out", "run.jsonl", "--return-state", "--"]
        first, *rest = proxy * proxied + program.command
        server = StdioServerParameters(command=first, args=rest, env=program.env, cwd=processes.scratch)
        async with Apps(task, processes, print).fresh(processes, False) as app, Client(stdio_client(server)) as client:
            await client.call_tool("browser_snapshot", {})  # starts the browser, off the clock
            agent, start_s = _Agent(client), time.perf_counter()
            await agent.call("browser_navigate", url=app.running.url)
            for step in task.steps:
                (target,) = step.action.target.matches(await agent.see(step.action.target.matches))
                await agent.call("browser_click", target=target.ref)
                await agent.see(step.expect.holds)
            return agent.calls, time.perf_counter() - start_s


def run() -> Iterator[Figure]:
    rounds = [[anyio.run(_work, proxied) for proxied in (False, True)] for _ in range(_ROUNDS)]
    direct, helped = ([median(each[side][part] for each in rounds) for part in (0, 1)] for side in (0, 1))
    measured = "{:g} calls in {:.1f} s, against {:g} in {:.1f} s".format(*helped, *direct)
    yield Figure(
        f"{_TASK} through the proxy, with {_THINK_S} s of think", measured, "fewer calls", helped[0] < direct[0]
    )
