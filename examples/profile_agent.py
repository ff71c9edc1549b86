"""`make demo-agent`: records the example agent on a real model and a real app, and prints its profile.

Arguments are passed on to the agent.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from costmodel._drivers.processes import family
from costmodel._replay.apps import installed
from costmodel._replay.task import load_task
from examples import local_model

COSTMODEL = [sys.executable, "-m", "costmodel"]
_AGENT = [sys.executable, Path(__file__).with_name("browser_agent.py")]
_RUN = Path("runs/agent.jsonl")
_PRICED_AS = "gpt-5.4-mini"


@contextmanager
def serving_app() -> Iterator[str]:
    """Gives the address of the Django admin that the bundled tasks use."""
    task, port = load_task("django-add"), local_model.free_port()
    python = Path(installed(task.app.install, print)[0], "python")
    with family() as processes:
        command = [str(python), "django_site.py", str(port), str(processes.scratch)]
        url = f"http://127.0.0.1:{port}/admin/"
        local_model.wait_for(url, processes.start(command, "app.log", cwd=task.app_folder))
        yield url


def record(model_url: str, out: Path, repeat: int, arguments: Sequence[str], stdout: int | None = None) -> str:
    """The local model costs nothing, so its tokens are priced as a hosted model's."""
    flags = ["--agent", "--out", out, "--overwrite", f"--repeat={repeat}", f"--model={_PRICED_AS}"]
    command = [*COSTMODEL, "record", *flags, "--", *_AGENT, *arguments]
    return subprocess.run(
        command, env=local_model.environment_for(model_url), stdout=stdout, check=True, text=True
    ).stdout


def main() -> None:
    with local_model.serving() as model_url, serving_app() as app_url:
        record(model_url, _RUN, 2, [app_url, *sys.argv[1:]], subprocess.DEVNULL)
    subprocess.run([*COSTMODEL, "profile", _RUN], check=True)
    print(f"\nThe model ran on this machine. The dollars are what its tokens would cost on {_PRICED_AS}.")


if __name__ == "__main__":
    main()
