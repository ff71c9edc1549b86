"""How long `whatif` takes to rank every change, and how near its predictions come to what then happens."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from costmodel import api
from costmodel._inputs.bundled import DATA
from tests.whatif.trials import TRIALS, recorded

_EPISODES, _ROUNDS = 1000, 3


def _many_episodes(path: Path) -> Path:
    """The bundled pixel agent's first episode again and again, with screens of its own each time."""
    records = [json.loads(line) for line in (DATA / "runs" / "pixel-agent.jsonl").read_text().splitlines()]
    first = [each for each in records if each.get("episode") == 1]
    with path.open("w") as file:
        file.writelines(json.dumps(each) + "\n" for each in records if "episode" not in each)
        for number in range(1, _EPISODES + 1):
            for each in first:
                line = json.dumps(each | {"episode": number})
                for kind in ("user", "output", "result", "image"):
                    line = line.replace(f'"kind": "{kind}", "hash": "', f'"kind": "{kind}", "hash": "{number}-')
                file.write(line + "\n")
    return path


def _seconds(command: str, run: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "costmodel", command, run], check=True, capture_output=True)
    return time.perf_counter() - start


def _speed(folder: Path) -> Iterator[Figure]:
    run = _many_episodes(folder / "many.jsonl")
    rounds = [[_seconds(command, run) for command in ("whatif", "profile")] for _ in range(_ROUNDS)]
    whatif_s, profile_s = map(statistics.median, zip(*rounds, strict=True))
    yield Figure(f"whatif and profile on {_EPISODES:,} episodes", f"{whatif_s:.2f} s and {profile_s:.2f} s")
    yield Figure(
        "whatif's time over profile's", f"{whatif_s / profile_s:.2f}×", "at most 3×", whatif_s <= 3 * profile_s
    )


def _trials(folder: Path) -> Iterator[Figure]:
    errors = {}
    for changes, settings, made in TRIALS:
        predicted = api.whatif(recorded(folder, settings), change=changes).after.cost_usd
        real = api.profile(recorded(folder, settings | made)).data.variants[0].cost_usd
        errors[f"{' '.join(changes)} on {settings or 'the plain agent'}"] = abs(predicted / real - 1)
    worst = max(errors, key=errors.__getitem__)
    yield Figure(f"median error in cost, of {len(errors)} changes made", f"{statistics.median(errors.values()):.2%}")
    yield Figure(f"worst error: {worst}", f"{errors[worst]:.1%}", "at most 3%", errors[worst] <= 0.03)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _speed(Path(scratch))
        yield from _trials(Path(scratch))
