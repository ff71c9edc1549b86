"""How often the gate is right, over many runs drawn from measured pairs of launches. Nothing is replayed.

launches.csv holds the device times of cua-driver 0.37 against itself on the calculator. The stored runs of two releases
add their own scatter, with the difference between the releases taken out.
"""

import csv
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median, stdev

from benchmarks.figures import Figure
from costmodel import api
from costmodel._compare.samples import Sample
from costmodel._compare.sides import LEAST_PAIRS, MOST_PAIRS, PAIRS_AT_A_TIME, SIDES, Side, Sides
from costmodel._compare.verdict import is_settled, judge
from costmodel._inputs.bundled import DATA
from costmodel._trace.records import Trace, Variant

_DRAWS = 1000
_MARGIN = 0.05
_FIXED_PAIRS = 12


def measured() -> dict[str, list[float]]:
    """The logarithm of each pair's ratio, by the conditions that it was measured under."""
    pools = defaultdict(list)
    with Path(__file__).with_name("launches.csv").open() as file:
        for row in csv.DictReader(file):
            pools[row["machine"]].append(math.log(float(row["candidate_s"]) / float(row["baseline_s"])))
    for path in sorted((DATA / "runs" / "regress").glob("*.jsonl")):
        times = api.compare(path).launches.pivot_table("device_s", "pair", "side")
        logs = [math.log(ratio) for ratio in times["candidate"] / times["baseline"]]
        pools["overlay on"] += [(each - fmean(logs)) * math.sqrt(len(logs) / (len(logs) - 1)) for each in logs]
    return pools


def gate(logs: Sequence[float], ratio: float, rng: random.Random) -> tuple[str, int]:
    """The verdict and the pairs of one run. Either launch of a drawn pair may be the candidate's."""
    before, after = (Side(name, Variant(name, settings={"regress.budget_s": 1}), [], Trace()) for name in SIDES)
    trial = Sides(before, after, [], "launch")
    for pair in range(1, MOST_PAIRS + 1):
        for side, device_s in ((before, 1), (after, ratio * math.exp(rng.choice((-1, 1)) * rng.choice(logs)))):
            side.samples.append(Sample({"device": device_s, "stale_looks": 0, "forced_looks": 0}, pair=pair))
        trial.groups.append((before.samples[-1:], after.samples[-1:]))
        if pair >= LEAST_PAIRS and pair % PAIRS_AT_A_TIME == 0 and is_settled(trial, _MARGIN):
            break
    return judge(trial, "device", _MARGIN, is_gate=True).verdict, len(before.samples)


def run() -> Iterator[Figure]:
    rng = random.Random(0)
    for name, logs in measured().items():
        runs = {ratio: [gate(logs, ratio, rng) for _ in range(_DRAWS)] for ratio in (1, 1.1, 1 + _MARGIN)}
        same, slowed, edge = (Counter(verdict for verdict, _ in each) for each in runs.values())
        false, caught = same["slower"] / _DRAWS, slowed["slower"] / _DRAWS
        undecided = max(same["inconclusive"], slowed["inconclusive"]) / _DRAWS
        pairs = median(count for _, count in runs[1] + runs[1.1])
        yield Figure(f"{name}: scatter of a pair's ratio", f"{stdev(logs):.1%}, over {len(logs)} pairs")
        yield Figure(f"{name}: false slower", f"{false:.1%}", "under 1%", false < 0.01)
        yield Figure(f"{name}: 10% slowdowns caught", f"{caught:.1%}", "95%", caught >= 0.95)
        yield Figure(f"{name}: inconclusive", f"{undecided:.1%}", "under 5%", undecided < 0.05)
        yield Figure(f"{name}: slower, exactly at the margin", f"{edge['slower'] / _DRAWS:.1%}")
        yield Figure(f"{name}: median pairs", f"{pairs:g}, against a fixed {_FIXED_PAIRS}")
