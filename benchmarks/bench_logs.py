"""`profile` on 200 MB of generated Claude Code transcripts, against ccusage on the same files."""

import base64
import io
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.figures import Figure

_CCUSAGE = "ccusage@20.0.24"
_FILES, _FILE_BYTES = 200, 1_000_000
_ROUNDS = 5
_TOOLS = ("Bash", "Read", "mcp__browser__click", "mcp__browser__take_snapshot")
_TEXT = 'The "Save" button is under the form.\n' * 2000


def _screenshot(rng: random.Random) -> str:
    from PIL import Image

    out = io.BytesIO()
    Image.frombytes("L", (32, 20), rng.randbytes(640)).resize((1280, 800)).save(out, "JPEG", quality=30)
    return base64.b64encode(out.getvalue()).decode()


def _transcript(rng: random.Random, screenshot: str) -> Iterator[dict[str, Any]]:
    """A call takes three lines and about 5 kB, as in the public transcripts that the tests read."""

    def new_id() -> str:
        return str(uuid.UUID(int=rng.getrandbits(128)))

    session, now = new_id(), datetime(2026, 4, 1, tzinfo=UTC) + timedelta(days=rng.uniform(0, 30))
    last: str | None = None

    def line(kind: str, after_s: float, message: dict[str, Any], **more: Any) -> dict[str, Any]:
        nonlocal now, last
        parent, last = last, new_id()
        now += timedelta(seconds=after_s)
        stamp = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        about = {"userType": "external", "cwd": "/home/ada/app", "sessionId": session, "version": "2.1.100"}
        body = {"type": kind, "message": {"role": kind, **message}, **more, "uuid": last, "timestamp": stamp}
        return {"parentUuid": parent, "isSidechain": False, **body, **about, "gitBranch": "main"}

    cached, new = 20_000, 1_000
    while True:
        yield line("user", rng.expovariate(1 / 100), {"content": _TEXT[:200]})
        for _ in range(20):
            output, tool, call_id, request = rng.randint(50, 300), rng.choice(_TOOLS), new_id(), new_id()
            usage = {"input_tokens": 3, "cache_creation_input_tokens": new, "cache_read_input_tokens": cached}
            lifetimes = {"cache_creation": {"ephemeral_5m_input_tokens": new, "ephemeral_1h_input_tokens": 0}}
            head = {"model": "claude-sonnet-4-6", "id": f"msg_{new_id()}", "type": "message", "stop_reason": "tool_use"}
            use = {"type": "tool_use", "id": call_id, "name": tool, "input": {"target": _TEXT[:80]}}
            for block in ({"type": "text", "text": _TEXT[:200]}, use):
                counts = usage | lifetimes | {"output_tokens": output, "service_tier": "standard"}
                yield line(
                    "assistant", rng.uniform(0.5, 2), head | {"content": [block], "usage": counts}, requestId=request
                )
            text = _TEXT[: int(rng.lognormvariate(6, 1))]
            content: list[dict[str, Any]] = [{"type": "text", "text": text}]
            if rng.random() < 0.02:
                content.append(
                    {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": screenshot}}
                )
            result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
            yield line("user", rng.uniform(0.1, 2), {"content": [result]}, toolUseResult=content)
            cached, new = (cached + new) % 150_000, output + len(text) // 4


def generate(folder: Path) -> None:
    rng = random.Random(0)
    screenshot = _screenshot(rng)
    folder.mkdir(parents=True)
    for number in range(_FILES):
        with (folder / f"{number:04}.jsonl").open("wb") as file:
            for record in _transcript(rng, screenshot):
                file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
                if file.tell() >= _FILE_BYTES:
                    break


def _timed(command: list[str], config: Path) -> tuple[float, float, Any]:
    """The seconds, the peak megabytes and the JSON that it printed."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"CLAUDE_CONFIG_DIR": str(config)}
    ) as child:
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, json.loads(printed)


def compare(config: Path, ccusage: Path) -> Iterator[Figure]:
    commands = (
        [sys.executable, "-m", "costmodel", "profile", str(config / "projects"), "--format", "json"],
        [str(ccusage), "claude", "daily", "--offline", "--json"],
    )
    ours, theirs = zip(*([_timed(command, config) for command in commands] for _ in range(_ROUNDS)), strict=True)
    our_s, their_s = (statistics.median(each[0] for each in runs) for runs in (ours, theirs))
    peak_mb, variant = max(each[1] for each in ours), ours[0][2]["variants"][0]
    our_usd, their_usd = variant["cost_usd"] * variant["episodes"], theirs[0][2]["totals"]["totalCost"]
    calls = variant["model_calls"] * variant["episodes"]
    yield Figure(f"profile on 200 MB, {calls:,.0f} calls", f"{our_s:.2f} s (median of {_ROUNDS})")
    yield Figure(f"{_CCUSAGE} on the same", f"{their_s:.2f} s")
    yield Figure("time over ccusage's", f"{our_s / their_s:.2f}×", "at most 1.5×", our_s <= 1.5 * their_s)
    yield Figure("peak memory", f"{peak_mb:.0f} MB", "under 500 MB", peak_mb < 500)
    yield Figure("bill", f"${our_usd:,.2f}", f"ccusage's ${their_usd:,.2f}", abs(our_usd - their_usd) < 0.01)


def run() -> Iterator[Figure]:
    npm = shutil.which("npm")
    if npm is None:
        yield Figure("time over ccusage's", "not measured, as npm is not installed", "at most 1.5×", False)
        return
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([npm, "install", "--silent", "--prefix", scratch, _CCUSAGE], check=True)
        generate(Path(scratch, "claude", "projects", "app"))
        yield from compare(Path(scratch, "claude"), Path(scratch, "node_modules", ".bin", "ccusage"))
