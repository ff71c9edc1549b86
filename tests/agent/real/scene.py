"""Runs one real agent alone and then under `record`, where nothing can leave the machine: `scene.py NAME FOLDER`.

It must be started in new network and mount namespaces, by `ISOLATED`. The vendors' names then lead to our own server.
"""

import asyncio
import fcntl
import json
import platform
import shutil
import socket
import ssl
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import trustme
from aiohttp import web

from costmodel._drivers.chromium import find_browser
from tests.agent.real.vendors import ANSWER, HOSTS, Vendors
from tools.install_agents import AGENTS
from tools.install_drivers import NODE

ISOLATED = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
KEY = "dummy-secret-key"
TASK = "Do the secret task."
_HERE = Path(__file__).parent
_SLEEP = {"command": "sleep 0.3"}
_QUIET = {
    "DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "GEMINI_TELEMETRY_ENABLED": "false",
}
_CODEX_OFF = ["analytics.enabled", "feedback.enabled", "check_for_update_on_startup"]
_CODEX_OFF += ["features.plugins", "features.apps"]
_GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Agent(NamedTuple):
    command: list
    vendors: Vendors
    variables: dict
    logs: str | None = None
    """Where it keeps its own, under its HOME."""
    files: dict | None = None


def _npm(name, path):
    return AGENTS / name / "node_modules" / path


_PROCESSOR = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
REAL = {
    "claude-code": Agent(
        [
            _npm("claude-code", f"@anthropic-ai/claude-code-linux-{_PROCESSOR}/claude"),
            *("-p", TASK, "--model", "claude-sonnet-4-6", "--allowedTools", "Bash"),
            *("--output-format", "stream-json", "--verbose"),
        ],
        Vendors("Bash", _SLEEP),
        {"ANTHROPIC_API_KEY": KEY},
        ".claude/projects",
    ),
    "codex": Agent(
        [
            *(NODE, _npm("codex", ".bin/codex"), "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access"),
            *(word for name in _CODEX_OFF for word in ("-c", f"{name}=false")),
            *("-c", "chatgpt_base_url=http://127.0.0.1:9", "--model", "gpt-5.5", TASK),
        ],
        Vendors("exec_command", {"cmd": "sleep 0.3", "login": False}),
        {"CODEX_API_KEY": KEY},
        ".codex/sessions",
    ),
    "gemini-cli": Agent(
        [NODE, _npm("gemini-cli", ".bin/gemini"), "--model", "gemini-3-flash-preview", "--yolo", "--prompt", TASK],
        Vendors("run_shell_command", _SLEEP),
        {"GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        ".gemini/tmp",
        {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
    "ai-sdk": Agent(
        [NODE, _HERE / "ai_sdk_agent.cjs", TASK],
        Vendors("click", {}),
        {"ANTHROPIC_API_KEY": KEY, "NODE_PATH": str(_npm("ai-sdk", ""))},
    ),
    "browser-use": Agent(
        [AGENTS / "browser-use/bin/python", "-P", _HERE / "browser_use_agent.py", TASK, find_browser() or ""],
        Vendors("wait", {"seconds": 1}, ("done", {"text": ANSWER, "success": True})),
        {"OPENAI_API_KEY": KEY},
    ),
}


def _isolate(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "start this with ISOLATED"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH14x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP
    # Any other name fails at once, since nothing on loopback answers for it.
    files = {"hosts": f"127.0.0.1 localhost {' '.join(HOSTS)}\n", "resolv.conf": "nameserver 127.0.0.1\n"}
    for name, text in files.items():
        (folder / name).write_text(text)
        subprocess.run(["mount", "--bind", folder / name, f"/etc/{name}"], check=True)


async def _run(agent, folder, name, before):
    """Both runs have the same HOME and working folder, new each time, so that they tell the model the same."""
    home, roots = folder / "home", str(folder / "roots.pem")
    for path, text in {"work/notes.txt": "", **(agent.files or {})}.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), "LANG": "C.UTF-8", **_QUIET, **agent.variables}
    (home / "tmp").mkdir()
    environment |= {"TMPDIR": str(home / "tmp"), "SSL_CERT_FILE": roots, "NODE_EXTRA_CA_CERTS": roots}
    agent.vendors.reset()
    done = await asyncio.to_thread(
        subprocess.run,
        [*before, *agent.command],
        cwd=home / "work",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    shutil.move(home, folder / name)
    (folder / f"{name}.out").write_text(done.stdout)
    return {"code": done.returncode, "stderr": done.stderr, "seen": agent.vendors.seen, "bills": agent.vendors.bills}


async def main(name, folder):
    _isolate(folder)
    issuer, tls, agent = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), REAL[name]
    issuer.issue_cert(*HOSTS).configure_cert(tls)
    issuer.cert_pem.write_to_path(folder / "roots.pem")
    await (runner := web.ServerRunner(web.Server(agent.vendors.handle))).setup()
    await web.TCPSite(runner, "127.0.0.1", 443, ssl_context=tls).start()
    record = [sys.executable, "-m", "costmodel", "record", "--agent", "--out", folder / "run.jsonl", "--"]
    runs = {name: await _run(agent, folder, name, before) for name, before in (("alone", []), ("recorded", record))}
    (folder / "runs.json").write_text(json.dumps(runs))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
