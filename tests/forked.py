"""Runs the command in a process of its own, forked from one that has already imported the slow libraries."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

# The command imports each of these only when it needs it.
_OWN = ["_cli.main", "_logs.reading", "_record.model_proxy.session", "_replay.runner", "_whatif.savings"]
_OWN += [f"api.{path.stem}" for path in sorted((Path(__file__).parents[1] / "costmodel/api").glob("_[a-z]*.py"))]
_SLOW_TO_IMPORT = [*(f"costmodel.{name}" for name in _OWN), "genai_prices", "mcp", "playwright.async_api", "pytest"]
_TIMEOUT_S = 300


def warm_up():
    forkserver.set_forkserver_preload(_SLOW_TO_IMPORT)
    forkserver.ensure_running()


def _as_a_command(arguments, cwd, env, outputs):
    from costmodel.__main__ import start

    for descriptor, path in enumerate([os.devnull, *outputs]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["costmodel", *arguments]
    start()


def run(arguments, cwd):
    """Gives the exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        context = multiprocessing.get_context("forkserver")
        process = context.Process(target=_as_a_command, args=(arguments, cwd, dict(os.environ), outputs))
        process.start()
        try:
            process.join(_TIMEOUT_S)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(arguments, _TIMEOUT_S)
        finally:
            process.kill()
            process.join()
        return process.exitcode, *(path.read_text(encoding="utf-8") for path in outputs)
