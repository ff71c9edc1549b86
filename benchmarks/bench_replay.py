"""What a replay adds to a driver's call, and how far a fixed wait overshoots."""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.figures import Figure
from costmodel import api

# A server that answers at once, so that the client's own time is not lost in a real driver's scatter.
_SERVER = Path(__file__).parent.parent / "tests" / "replay" / "fake_driver.py"
_COMMAND = [sys.executable, str(_SERVER), "--no-child"]
_STEPS, _ROUNDS = 300, 5


async def _bare_step_s() -> float:
    server = StdioServerParameters(command=_COMMAND[0], args=_COMMAND[1:])
    async with Client(stdio_client(server), validate_tool_results=False) as client:
        times = []
        for _ in range(_STEPS):
            start = time.perf_counter()
            await client.call_tool("press", {"ref": "0"})
            await client.call_tool("look", {})
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def _replay(folder: Path, steps: int, wait: str) -> api.Profile:
    (task := folder / "task.yaml").write_text(
        json.dumps({"app": {"url": "file:///"}, "steps": [{"click": "Add"}] * steps, "budget_turns": steps + 1})
    )
    (driver := folder / "driver.yaml").write_text(
        json.dumps({"extends": str(_SERVER.with_suffix(".yaml")), "command": _COMMAND})
    )
    return api.replay(task, driver=driver, wait=wait, think=0, out=folder / "run.jsonl", overwrite=True)


def run() -> Iterator[Figure]:
    added_ms, charged_ms = [], []
    with tempfile.TemporaryDirectory() as name:
        for _ in range(_ROUNDS):
            bare_s = anyio.run(_bare_step_s)
            result = _replay(Path(name), _STEPS, "none")
            # From one act to the next is two calls, with all the recording, parsing and pricing between them.
            step_s = result.spans.query("kind == 'act'")["start_s"].diff().median()
            device_s = result.steps[["act_s", "wait_s", "observe_s"]].sum(axis=1).median()
            added_ms.append((step_s - bare_s) / 2 * 1000)
            charged_ms.append((device_s - bare_s) / 2 * 1000)
        waits = _replay(Path(name), 60, "fixed:0.1").spans.query("kind == 'wait'")["duration_s"]
        long_waits = _replay(Path(name), 3, "fixed:2").spans.query("kind == 'wait'")["duration_s"]
    added = statistics.median(added_ms)
    measured = f"{added:.2f} ms (a bare call takes {bare_s / 2 * 1000:.2f})"
    yield Figure("added to a call, over a bare MCP client", measured, "0.25 ms", added <= 0.25)
    yield Figure("of which inside the spans of device time", f"{statistics.median(charged_ms):.2f} ms")
    for asked_s, taken in ((0.1, waits), (2, long_waits)):
        median_ms, most_ms = (taken.median() - asked_s) * 1000, (taken.max() - asked_s) * 1000
        measured = f"{median_ms:.1f} ms (median), {most_ms:.1f} at most"
        yield Figure(f"overshoot of fixed:{asked_s}", measured, "under 5 ms", most_ms < 5)
