"""What `record --agent` adds to a call, and how well it counts and predicts the example agent on llama.cpp."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.figures import Figure
from costmodel import api
from costmodel._trace.run_file import read_run
from examples import local_model, profile_agent

# It answers from memory after a short pause, as a very fast model would.
_SERVER = r"""
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
FIRST = b'data: {"choices":[{"delta":{"content":"a"}}]}\n\n'
LAST = b'data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}\n\n'
class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    def log_message(self, *_): pass
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        for event, end in ((FIRST, b""), (LAST, b"0\r\n\r\n")):
            time.sleep(0.005)
            self.wfile.write(b"%x\r\n%s\r\n%s" % (len(event), event, end))
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
_SHOW_ADDRESS = "import os, sys; print(os.environ['OPENAI_BASE_URL'], flush=True); sys.stdin.read()"
_SIZES = (("a 2 kB request", 2_000, 150, 2), ("a 5 MB request", 5_000_000, 40, 10))
_SHORT_CALLS, _SHORT_EPISODES, _LONG_CALLS = 5, 5, 15


def _call_s(connection: HTTPConnection, body: bytes) -> tuple[float, float]:
    """To the first token, and to the end."""
    start_s = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body)
    response = connection.getresponse()
    assert b"content" in response.readline()
    first_s = time.perf_counter() - start_s
    assert b"usage" in response.read()
    return first_s, time.perf_counter() - start_s


def _overhead(folder: Path) -> Iterator[Figure]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", _SERVER], **pipes) as server:
        try:
            address, out = f"127.0.0.1:{int(server.stdout.readline())}", folder / "overhead.jsonl"
            command = [*profile_agent.COSTMODEL, "record", "--agent", "--out", out, "--", sys.executable, "-c"]
            environment = local_model.environment_for(f"http://{address}")
            with subprocess.Popen([*command, _SHOW_ADDRESS], env=environment, **pipes) as recording:
                both = HTTPConnection(address), HTTPConnection(recording.stdout.readline().split("/")[2])
                for what, size, calls, target_ms in _SIZES:
                    messages = [{"role": "user", "content": "x" * (size // 10)}] * 10
                    body = json.dumps({"model": "gpt-5.5", "messages": messages, "stream": True}).encode()
                    pairs = [[_call_s(each, body) for each in both] for _ in range(calls)]
                    for place, moment in enumerate(("first token", "end")):
                        direct, proxied = (1000 * statistics.median(p[side][place] for p in pairs) for side in (0, 1))
                        measured = (
                            f"{proxied - direct:.2f} ms ({proxied:.2f} ms against {direct:.2f}, {calls} calls each)"
                        )
                        met = proxied - direct < target_ms
                        yield Figure(f"median added to the {moment} of {what}", measured, f"under {target_ms} ms", met)
        finally:
            server.kill()
    made, kept = sum(case[2] for case in _SIZES), len(_tokens(out))
    yield Figure("calls in the run file", str(kept), f"all {made}", kept == made)


def _tokens(run: Path) -> list[tuple[float, float, float]]:
    counts = [span.tokens for each in read_run(run).episodes.values() for span in each.spans if span.tokens]
    return [(each.cache_read, each.input, each.output) for each in counts]


def _model_s(result: api.Profile | api.Report) -> float:
    return result.to_dict()["variants"][0]["agent_s"]


def _on_llama_cpp(folder: Path) -> Iterator[Figure]:
    """The fit sees only the short episodes, all of which use the cache."""
    runs = {
        "short": (_SHORT_EPISODES, _SHORT_CALLS, []),
        "long": (1, _LONG_CALLS, []),
        "defeated": (1, _LONG_CALLS, ["--clock-in-prompt"]),
    }
    with local_model.serving() as model_url, profile_agent.serving_app() as app_url:

        def record(name: str, repeat: int, calls: int, flags: list[str]) -> list[tuple[int, ...]]:
            """Gives llama.cpp's own counts, which the agent prints from the `timings` beside each response."""
            words = [app_url, f"--calls={calls}", *flags]
            printed = profile_agent.record(model_url, folder / f"{name}.jsonl", repeat, words, subprocess.PIPE)
            return [tuple(map(int, each)) for each in re.findall(r"(\d+) cached, (\d+) read, (\d+) written", printed)]

        record("warm-up", 1, 1, [])
        own = [counts for name, run in runs.items() for counts in record(name, *run)]
    ours = [counts for name in runs for counts in _tokens(folder / f"{name}.jsonl")]
    same = sum(one == other for one, other in zip(own, ours, strict=True))
    yield Figure("calls whose token counts are llama.cpp's own", f"{same} of {len(own)}", "all", 0 < same == len(own))

    scenario = api.calibrate(folder / "short.jsonl").scenario
    terms = {key: each["value"] for key, each in scenario["model"].items() if key.endswith(("per_s", "slowdown_s"))}
    yield Figure("terms kept", ", ".join(f"{key} {value:g}" for key, value in terms.items()))
    constant_s = _model_s(api.profile(folder / "short.jsonl")) * _LONG_CALLS / _SHORT_CALLS
    for name, what, changes, target in (
        ("long", "episodes three times as long", {}, 0.10),
        ("defeated", "those with the cache defeated", {"model.cache.enabled": False}, 0.15),
    ):
        predicted_s = _model_s(api.report(scenario, set={"task.actions": _LONG_CALLS - 1, **changes}))
        measured_s = _model_s(api.profile(folder / f"{name}.jsonl"))
        error = predicted_s / measured_s - 1
        measured = f"{error:+.1%} ({predicted_s:.1f} s against {measured_s:.1f} s)"
        yield Figure(f"error in model time, for {what}", measured, f"within {target:.0%}", abs(error) <= target)
        yield Figure("the same, with one latency for every call", f"{constant_s / measured_s - 1:+.1%}")


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _overhead(Path(folder))
        yield from _on_llama_cpp(Path(folder))
