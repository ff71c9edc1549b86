"""The simulator against SimPy, the sweep against hand-written numpy, and a report's start-up against its imports."""

import compileall
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import costmodel
from benchmarks.figures import Figure
from benchmarks.simpy_agent import CASES, MEASURES, Case, run_episodes
from costmodel import api
from costmodel._simulate.draws import Draws

# A child's own getrusage starts from its parent's peak, so the measuring is done one generation down.
_PEAK = """
import resource, subprocess, sys
work = "import json, sys; from costmodel import api; api.report(json.loads(sys.argv[1]), episodes=1_000_000)"
subprocess.run([sys.executable, "-c", work, sys.argv[1]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def in_turns(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each one's median seconds. They take turns, after a round that is not counted."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def disagreement(case: Case, episodes: int) -> float:
    """The largest gap between the two simulators' means, in standard errors."""
    theirs = np.array(run_episodes(case, episodes))
    ours = api.report(case.scenario(), episodes=10 * episodes).to_dict()["variants"][0]
    errors = np.hypot(theirs.std(axis=0) / np.sqrt(episodes), [ours["spread"][key]["mean_se"] for key in MEASURES])
    return float(np.max(np.abs(theirs.mean(axis=0) - [ours[key] for key in MEASURES]) / errors))


def _speed(name: str, case: Case) -> Iterator[Figure]:
    scenario = case.scenario()
    calls = api.report(scenario).to_dict()["variants"][0]["model_calls"]
    ours_s, theirs_s = in_turns(lambda: api.report(scenario, episodes=100_000), lambda: run_episodes(case, 1000))
    ours, theirs = calls * 100_000 / ours_s, calls * 1000 / theirs_s
    measured = f"{ours / theirs:.0f}× ({ours / 1e6:.1f} million against {theirs / 1e3:.0f} thousand)"
    yield Figure(f"model calls a second over SimPy's, {name}", measured, "60× or more", ours >= 60 * theirs)


def _share_drawing(scenario: dict[str, Any]) -> float:
    spent_s, value = 0.0, Draws.value

    def timed(*arguments: Any) -> Any:
        nonlocal spent_s
        start = time.perf_counter()
        drawn = value(*arguments)
        spent_s += time.perf_counter() - start
        return drawn

    with mock.patch.object(Draws, "value", timed), mock.patch("os.sched_getaffinity", lambda _: {0}, create=True):
        start = time.perf_counter()
        api.report(scenario, episodes=200_000)
        return spent_s / (time.perf_counter() - start)


def _by_hand() -> tuple[Any, Any]:
    """The time and cost of the cua variant of arc-vs-cua at a million points."""
    axes = np.linspace(0.5, 10, 100), np.linspace(0, 1, 100), np.linspace(200, 5000, 100)
    latency_s, rate, observation = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
    looks = np.floor(10 * rate + 1e-9)
    later = 10 + looks
    look_reads = looks * (looks - 1) / 2 + sum(np.floor(done * rate + 1e-9) for done in range(1, 10))
    read = (later + 1) * 15_000 + later * observation + later * (later - 1) * 100 + look_reads * (observation - 50)
    written = (1 + looks) * observation + later * 150 + 500
    return (later + 1) * latency_s + 11.09 + 0.15 * looks, (read * 0.2 + written * 2.5 + (later + 1) * 1500) / 1e6


def _sweep() -> Figure:
    scenario = {
        "task.actions": 10,
        "model": {"latency_s": 3, "output_tokens": 150, "prefix_tokens": 15_000},
        "model.prices": {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5},
        "driver": {"act_s": 1.109, "observe_s": 0.15, "returns_state": False, "ack_tokens": 50},
    }
    vary = {"model.latency_s": "0.5:10:100", "agent.look_rate": "0:1:100", "driver.observation_tokens": "200:5000:100"}
    points = api.sweep(scenario, vary=vary).points
    assert np.allclose(points[["time_s", "cost_usd"]].to_numpy().T, _by_hand())
    ours_s, hand_s = in_turns(lambda: api.sweep(scenario, vary=vary).points, _by_hand)
    measured = f"{ours_s / hand_s:.1f}× ({ours_s * 1000:.0f} ms against {hand_s * 1000:.0f})"
    return Figure("a million-point sweep, as a frame, over numpy", measured, "5× or less", ours_s <= 5 * hand_s)


def _start_up() -> Figure:
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(costmodel.__file__).parent, quiet=1)
    commands = (["-m", "costmodel", "report", "arc-vs-cua"], ["-c", "import numpy; from pydantic import BaseModel"])
    works = [lambda c=c: subprocess.run([sys.executable, *c], check=True, capture_output=True) for c in commands]
    ours_s, floor_s = in_turns(*works, rounds=15)
    measured = f"{ours_s / floor_s:.2f}× ({ours_s * 1000:.0f} ms against {floor_s * 1000:.0f})"
    return Figure(
        "a closed-form report over importing numpy and pydantic", measured, "2.5× or less", ours_s <= 2.5 * floor_s
    )


def run() -> Iterator[Figure]:
    for name, case in CASES.items():
        gap = disagreement(case, 4000)
        yield Figure(f"largest gap to SimPy, {name}", f"{gap:.1f} standard errors", "under 3", gap < 3)
    for name, case in CASES.items():
        yield from _speed(name, case)
    scenario = CASES["fixed wait"].scenario()
    yield Figure("share of that spent drawing random numbers, fixed wait", f"{_share_drawing(scenario):.0%}")
    few_s, many_s = in_turns(*(lambda n=n: api.report(scenario, episodes=n) for n in (100_000, 1_000_000)), rounds=3)
    yield Figure("a million episodes over 100,000", f"{many_s / few_s:.1f}×", "11× or less", many_s <= 11 * few_s)
    peak = subprocess.run([sys.executable, "-c", _PEAK, json.dumps(scenario)], check=True, capture_output=True)
    yield Figure(
        "peak memory of a million episodes", f"{float(peak.stdout):.0f} MB", "under 500", float(peak.stdout) < 500
    )
    yield _sweep()
    (tune_s,) = in_turns(lambda: api.tune("slow-app", set={"task.actions": 100}), rounds=1)
    yield Figure("tune on slow-app at 100 actions", f"{tune_s:.1f} s", "under 10 s", tune_s < 10)
    yield _start_up()
