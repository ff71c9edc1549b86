"""A scripted MCP client does a suite task on Playwright MCP, directly and through `record --return-state`.

`python -m benchmarks.bench_return_state data/logs` keeps the runs as OpenTelemetry spans, which the tutorial on logs
reads. Their times are measured. Their tokens are estimated, as a replay's are.
"""

import json
import secrets
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.figures import Figure
from costmodel._drivers.actions.elements import Element
from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._replay.apps import Apps
from costmodel._replay.task import load_task

_TASK, _THINK_S, _ROUNDS = "datasette-browse", 1, 3
_PREFIX_TOKENS, _OUTPUT_TOKENS, _BYTES_PER_TOKEN = 15_000, 150, 3.5


class _Agent:
    """It looks only when what it was last sent lacks what it needs. Each call costs it a think."""

    def __init__(self, client: Client) -> None:
        self._client, self._seen, self.calls = client, list[Element](), 0
        self._trace, self._cached, self._unsent, self.spans = secrets.token_hex(16), _PREFIX_TOKENS, 50, []

    def note(self, operation: str, start: datetime, **attributes: object) -> None:
        root = operation == "invoke_agent"
        self.spans.append(
            {
                "name": operation,
                "context": {"trace_id": self._trace, "span_id": "root" if root else str(len(self.spans))},
                "parent_id": None if root else "root",
                "start_time": start.isoformat(),
                "end_time": datetime.now(UTC).isoformat(),
                "attributes": {"gen_ai.operation.name": operation}
                | {f"gen_ai.{key.replace('__', '.')}": value for key, value in attributes.items()},
            }
        )

    async def think(self) -> None:
        start = datetime.now(UTC)
        await anyio.sleep(_THINK_S)
        self.note(
            "chat",
            start,
            request__model="claude-sonnet-5-5",
            usage__input_tokens=self._cached + self._unsent,
            usage__cache_read__input_tokens=self._cached,
            usage__cache_creation__input_tokens=self._unsent,
            usage__output_tokens=_OUTPUT_TOKENS,
        )
        self._cached += self._unsent

    async def call(self, tool: str, **arguments: str) -> None:
        await self.think()
        start = datetime.now(UTC)
        result = await self._client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        self.note("execute_tool", start, tool__name=tool)
        text = "\n".join(part.text for part in result.content)
        self._unsent = _OUTPUT_TOKENS + round(len(text.encode()) / _BYTES_PER_TOKEN)
        self._seen, self.calls = parse_snapshot(text.partition("```yaml\n")[2].partition("\n```")[0]), self.calls + 1

    async def see(self, wanted: Callable[[Sequence[Element]], object]) -> Sequence[Element]:
        while not wanted(self._seen):
            await self.call("browser_snapshot")
        return self._seen


async def _work(proxied: bool, log: Path | None = None) -> tuple[int, float]:
    task = load_task(_TASK)
    with family() as processes, anyio.fail_after(180):
        program = prepare(load_driver("playwright-mcp"), processes)
        proxy = [sys.executable, "-m", "costmodel", "record", "--out", "run.jsonl", "--return-state", "--"]
        first, *rest = proxy * proxied + program.command
        server = StdioServerParameters(command=first, args=rest, env=program.env, cwd=processes.scratch)
        async with Apps(task, processes, print).fresh(processes, False) as app, Client(stdio_client(server)) as client:
            await client.call_tool("browser_snapshot", {})  # starts the browser, off the clock
            agent, start, start_s = _Agent(client), datetime.now(UTC), time.perf_counter()
            await agent.call("browser_navigate", url=app.running.url)
            for step in task.steps:
                (target,) = step.action.target.matches(await agent.see(step.action.target.matches))
                await agent.call("browser_click", target=target.ref)
                await agent.see(step.expect.holds)
            taken_s = time.perf_counter() - start_s
            if log:
                await agent.think()  # the answer
                agent.note("invoke_agent", start)
                log.parent.mkdir(parents=True, exist_ok=True)
                log.write_text("".join(f"{json.dumps(span)}\n" for span in agent.spans))
            return agent.calls, taken_s


def run() -> Iterator[Figure]:
    rounds = [[anyio.run(_work, proxied) for proxied in (False, True)] for _ in range(_ROUNDS)]
    direct, helped = ([median(each[side][part] for each in rounds) for part in (0, 1)] for side in (0, 1))
    measured = "{:g} calls in {:.1f} s, against {:g} in {:.1f} s".format(*helped, *direct)
    yield Figure(
        f"{_TASK} through the proxy, with {_THINK_S} s of think", measured, "fewer calls", helped[0] < direct[0]
    )


if __name__ == "__main__":
    for number in range(1, _ROUNDS + 1):
        for side in ("before", "after"):
            print(side, anyio.run(_work, side == "after", Path(sys.argv[1], side, f"{_TASK}-run{number}.jsonl")))
