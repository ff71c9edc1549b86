"""A real model server that needs no key: llama.cpp from conda-forge, with SmolLM2-135M-Instruct (Apache-2.0).

Both are installed on first use, about 1.4 GB in all, in `costmodel` under the user's cache folder.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "costmodel")
_PROGRAMS, _WEIGHTS = CACHE / "llama.cpp" / "bin", CACHE / "smollm2-135m-instruct-q8_0.gguf"
_CONVERTER_NEEDS = ("gguf>=0.19", "huggingface-hub>=1", "ml-dtypes>=0.5", "safetensors>=0.8")
_OF_A_VENDOR = re.compile("ANTHROPIC|OPENAI|GOOGLE|GEMINI|LLAMA_")
_START_S = 60
UV_RUN = [sys.executable, "-m", "uv", "run", "--quiet", "--no-project", "--isolated"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def install() -> None:
    if not (_PROGRAMS / "llama-server").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not conda:
            sys.exit("llama.cpp comes from conda-forge; install micromamba, mamba or conda, and try again")
        print(f"Installing llama.cpp in {_PROGRAMS.parent}", file=sys.stderr)
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([conda, "create", "-qy", "-p", _PROGRAMS.parent, *channel, "llama.cpp=*=cpu*"], check=True)
    if not _WEIGHTS.exists():
        print(f"Downloading {MODEL}, and converting it to {_WEIGHTS}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            full, small = Path(folder, "f16.gguf"), Path(folder, "q8_0.gguf")
            converter = [*(f"--with={each}" for each in _CONVERTER_NEEDS), Path(__file__).with_name("convert_model.py")]
            environment = {"UV_SYSTEM_CERTS": "true", **os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"}
            subprocess.run([*UV_RUN, *converter, MODEL, full], check=True, env=environment)
            subprocess.run([_PROGRAMS / "llama-quantize", full, small, "Q8_0"], check=True, capture_output=True)
            small.replace(_WEIGHTS)


def environment_for(url: str) -> dict[str, str]:
    """With none of the user's keys or addresses, so that nothing can reach a vendor."""
    own = {name: value for name, value in os.environ.items() if not _OF_A_VENDOR.match(name)}
    addresses = {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "GOOGLE_GEMINI_BASE_URL": url}
    return own | addresses | {"OPENAI_API_KEY": "unused", "ANTHROPIC_API_KEY": "unused"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(url: str, server: "subprocess.Popen[bytes]") -> None:
    deadline_s = time.monotonic() + _START_S
    while server.poll() is None and time.monotonic() < deadline_s:
        with suppress(OSError), DIRECT.open(url):
            return
        time.sleep(0.1)
    sys.exit(f"the server at {url} did not start")


@contextmanager
def serving() -> Iterator[str]:
    """Gives the server's address. It holds one conversation's cache, that of the last call."""
    install()
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [_PROGRAMS / "llama-server", "--model", _WEIGHTS, "--alias", "smollm2", "--host", "127.0.0.1"]
    command += f"--port {port} --parallel 1 --cache-ram 0 --offline --no-ui --log-disable".split()
    with subprocess.Popen(command, env=environment_for(url), stdin=subprocess.DEVNULL) as server:
        try:
            wait_for(f"{url}/health", server)
            yield url
        finally:
            server.kill()
