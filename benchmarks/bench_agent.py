"""What `record --agent` adds to a call, and how well it counts and predicts the example agent on llama.cpp."""

import json
import re
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import trustme

from benchmarks.figures import Figure
from costmodel import api
from costmodel._trace.run_file import read_run
from examples import local_model, profile_agent

# It answers from memory after a short pause, as a very fast model would. Each event of a long answer holds its time.
_SERVER = r"""
import ssl, sys, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
PIECE = b'data: {"choices":[{"delta":{"content":"%f"}}]}\n\n'
LAST = b'data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}\n\n'
class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    def log_message(self, *_): pass
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        pieces = int(self.headers["Pieces"])
        for place in range(pieces + 1):
            time.sleep(0.005 if pieces == 1 else 0.02)
            event, end = (LAST, b"0\r\n\r\n") if place == pieces else (PIECE % time.perf_counter(), b"")
            self.wfile.write(b"%x\r\n%s\r\n%s" % (len(event), event, end))
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if sys.argv[1:]:
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(sys.argv[1])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
"""
_SHOW_VARIABLES = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
_PAUSE_S_A_BYTE = 4e-9
_PIECES, _PIECE_GAP_S = 100, 0.02
_SIZES = (("a 2 kB request", 2_000, 150, 2), ("a 5 MB request", 5_000_000, 40, 10))
_SHORT_CALLS, _SHORT_EPISODES, _LONG_CALLS = 5, 5, 15


def _call_s(connection: HTTPConnection, body: bytes) -> tuple[float, float]:
    """To the first token, and to the end."""
    # The proxy reads a prompt after it has passed it on. That must not slow the next call, which may be the direct one.
    time.sleep(len(body) * _PAUSE_S_A_BYTE)
    start_s = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, {"Pieces": "1"})
    response = connection.getresponse()
    assert b"content" in response.readline()
    first_s = time.perf_counter() - start_s
    assert b"usage" in response.read()
    return first_s, time.perf_counter() - start_s


def _lags_s(connection: HTTPConnection) -> list[float]:
    """How long after it was sent each piece of a stream arrived."""
    connection.request("POST", "/v1/chat/completions", '{"messages": []}', {"Pieces": str(_PIECES)})
    sent = (re.search(rb'"content":"([\d.]+)"', line) for line in connection.getresponse())
    return [time.perf_counter() - float(each[1]) for each in sent if each]


@contextmanager
def _connections(folder: Path, out: Path, tls: bool) -> Iterator[tuple[HTTPConnection, HTTPConnection]]:
    """One straight to a server, and one by way of a recording: its forward proxy with `tls`, or else its stand-in."""
    issuer, roots, served = trustme.CA(), folder / "roots.pem", folder / "server.pem"
    issuer.cert_pem.write_to_path(roots)
    issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(served)
    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen([sys.executable, "-c", _SERVER, *[served] * tls], **_PIPES))
        stack.callback(server.kill)
        address = f"127.0.0.1:{int(server.stdout.readline())}"
        environment = local_model.environment_for(f"http://{address}") | {"SSL_CERT_FILE": str(roots)}
        flags = ["--agent", "--out", out, *["--host", address] * tls]
        command = [*profile_agent.COSTMODEL, "record", *flags, "--", sys.executable, "-c", _SHOW_VARIABLES]
        given = json.loads(stack.enter_context(subprocess.Popen(command, env=environment, **_PIPES)).stdout.readline())
        if tls:
            context = ssl.create_default_context(cafile=given["SSL_CERT_FILE"])
            both = [HTTPSConnection(each, context=context) for each in (address, given["HTTPS_PROXY"].split("/")[2])]
            both[1].set_tunnel(address)
        else:
            both = [HTTPConnection(each) for each in (address, given["OPENAI_BASE_URL"].split("/")[2])]
        yield stack.enter_context(closing(both[0])), stack.enter_context(closing(both[1]))


def overhead(folder: Path) -> Iterator[Figure]:
    for route, tls in (("through HTTPS_PROXY", True), ("through a base URL", False)):
        out = folder / f"overhead-{tls}.jsonl"
        with _connections(folder, out, tls) as both:
            for what, size, calls, target_ms in _SIZES:
                messages = [{"role": "user", "content": "x" * (size // 10)}] * 10
                body = json.dumps({"model": "gpt-5.5", "messages": messages, "stream": True}).encode()
                pairs = [[_call_s(each, body) for each in both] for _ in range(calls)]
                for place, moment in enumerate(("first token", "end")):
                    direct, proxied = (1000 * statistics.median(p[side][place] for p in pairs) for side in (0, 1))
                    measured = f"{proxied - direct:.2f} ms ({proxied:.2f} ms against {direct:.2f}, {calls} calls each)"
                    name, met = f"median added to the {moment} of {what}, {route}", proxied - direct < target_ms
                    yield Figure(name, measured, f"under {target_ms} ms", met)
            lags_s = _lags_s(both[1])
            held = _PIECES - sum(lag_s < _PIECE_GAP_S for lag_s in lags_s)
            measured = f"{held} of {_PIECES}; the latest came after {1000 * max(lags_s):.2f} ms"
            yield Figure(f"pieces of a stream held until the next was sent, {route}", measured, "none", not held)
        made, kept = sum(case[2] for case in _SIZES) + 1, len(_tokens(out))
        yield Figure(f"calls in the run file, {route}", str(kept), f"all {made}", kept == made)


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
        yield from overhead(Path(folder))
        yield from _on_llama_cpp(Path(folder))
