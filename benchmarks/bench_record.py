"""What `record` adds to a call, against the same server without it. Calls to the two take turns."""

import base64
import io
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.figures import Figure
from costmodel._trace.run_file import read_run

# It answers from memory, so that its own time does not hide the proxy's.
_SERVER = """
import json, pathlib, sys
results = {path.stem: path.read_bytes() for path in pathlib.Path(sys.argv[1]).glob("*.json")}
for line in sys.stdin.buffer:
    request = json.loads(line)
    result = results[request["params"]["name"]]
    sys.stdout.buffer.write(b'{"jsonrpc":"2.0","id":%d,"result":%s}\\n' % (request["id"], result))
    sys.stdout.buffer.flush()
"""
_CASES = (("a small call", "click", 1000, 0.25), ("a call with a 1 MB image", "screenshot", 200, 5))


def _megabyte_png() -> str:
    file = io.BytesIO()
    Image.frombytes("L", (1280, 800), random.Random(0).randbytes(1280 * 800)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _call_s(server: "subprocess.Popen[bytes]", id: int, tool: str) -> float:
    """From writing the request to having parsed the result."""
    assert server.stdin and server.stdout
    request = {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": {}}}
    start_s = time.perf_counter()
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    assert json.loads(server.stdout.readline())["id"] == id
    return time.perf_counter() - start_s


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        image = {"type": "image", "mimeType": "image/png", "data": _megabyte_png()}
        for tool, part in (("click", {"type": "text", "text": "Clicked."}), ("screenshot", image)):
            Path(folder, f"{tool}.json").write_text(json.dumps({"content": [part]}))
        out, server = Path(folder, "run.jsonl"), [sys.executable, "-c", _SERVER, folder]
        # With no least think time, every gap is priced as a model call, which is the most work for the recorder.
        proxy = [sys.executable, "-m", "costmodel", "record", "--out", str(out), "--set", "agent.min_think_s=0", "--"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "bufsize": 1 << 20}
        with subprocess.Popen(server, **pipes) as direct:
            direct_start_s = _call_s(direct, 0, "click")
            with subprocess.Popen(proxy + server, **pipes) as recorded:
                yield Figure("added to the start", f"{_call_s(recorded, 0, 'click') - direct_start_s:.2f} s")
                for what, tool, calls, target_ms in _CASES:
                    pairs = [[_call_s(each, id, tool) for each in (direct, recorded)] for id in range(1, calls + 1)]
                    without_ms, with_ms = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
                    added_ms = with_ms - without_ms
                    measured = f"{added_ms:.2f} ms ({with_ms:.2f} ms against {without_ms:.2f} ms, {calls} calls each)"
                    yield Figure(f"median added to {what}", measured, f"under {target_ms} ms", added_ms < target_ms)
        (episode,) = read_run(out).episodes.values()
        made, kept = 1 + sum(case[2] for case in _CASES), sum(span.returned is not None for span in episode.spans)
        yield Figure("calls in the run file", str(kept), f"all {made}", kept == made)
