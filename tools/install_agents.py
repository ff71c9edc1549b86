"""Installs the real agents that `make test-agents` runs, at pinned versions: `install_agents.py [NAME...]`.

Each goes in a folder of its own under `agents/` in the environment that runs this. None is put on the PATH.
"""

import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.install_drivers import BIN, run

AGENTS = Path(sys.prefix) / "agents"
FROM_NPM = {
    "claude-code": ["@anthropic-ai/claude-code@2.1.358"],
    "codex": ["@openai/codex@0.177.3"],
    "gemini-cli": ["@google/gemini-cli@0.72.0"],
    "ai-sdk": ["ai@7.1.5", "@ai-sdk/anthropic@4.0.119"],
}
FROM_PYPI = {"browser-use": ["browser-use==0.13.14"]}
PINNED = FROM_NPM | FROM_PYPI


def is_installed(name: str) -> bool:
    stamp = AGENTS / name / "installed"
    return stamp.is_file() and stamp.read_text().split() == PINNED[name]


def install(name: str) -> None:
    folder = AGENTS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if name in FROM_NPM:
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        run("npm", "install", "--prefix", folder, *quiet, *PINNED[name])
    else:
        run(BIN / "uv", "venv", "--no-project", "--python", sys.executable, folder)
        run(BIN / "uv", "pip", "install", "--python", folder, *PINNED[name])
    (folder / "installed").write_text(" ".join(PINNED[name]))


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PINNED):
        sys.exit(f"{', '.join(sorted(unknown))}: not one of {', '.join(PINNED)}")
    if missing := [name for name in names or PINNED if not is_installed(name)]:
        print(f"Installing in {AGENTS}: {' '.join(each for name in missing for each in PINNED[name])}", flush=True)
        with ThreadPoolExecutor(len(missing)) as pool:
            list(pool.map(install, missing))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stderr or ''}This failed, with the output above: {shlex.join(map(str, error.cmd))}")
