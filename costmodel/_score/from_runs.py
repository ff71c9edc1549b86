"""Trials from run files: an episode each, pooled over tasks wherever the set-up was the same."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from costmodel._compare.sides import ALPHA_EACH_TIME
from costmodel._score.trials import Entries, Trial, VariantTrials
from costmodel._show.words import counted
from costmodel._trace.episodes import episode_table
from costmodel._trace.records import DISTURBANCES, Episode, Trace, Variant
from costmodel._trace.statistics import ALPHA

_SET_UP = ("driver.", "model.", "agent.")
_UNNAMED_TASK = "unnamed"


@dataclass
class _Pool:
    set_up: dict[str, str]
    variant: Variant
    runs: list[tuple[int, Variant, list[Episode]]] = field(default_factory=list)
    """Each run's position, with its variant and episodes of this set-up."""


def entries_of(traces: Mapping[str, Trace]) -> Entries:
    """`traces` has each run by its name."""
    entries = Entries()
    for path, trace in traces.items():
        entries.warnings += trace.warnings + ([] if trace.episodes else [f"{path}: no episode was recorded"])
    pools = _pools(list(traces.values()))
    variants = [variant for pool in pools for _, variant, _ in pool.runs]
    hashes = _by_task(variants, lambda variant: variant.task_hash)
    for pool in pools:
        replayed = pool.set_up["origin"] == "replay"
        basis = {
            "time_s": "measured, with scripted thinking" if replayed else "measured",
            "cost_usd": f"priced from {pool.variant.tokens_basis or 'estimated'} tokens",
        }
        trials = [
            each for run, variant, own in pool.runs for each in _trials(_task(variant, hashes), run, variant, own)
        ]
        alpha = ALPHA_EACH_TIME if "regress.budget_s" in pool.variant.settings else ALPHA
        entries.variants.append(
            VariantTrials(_name(pool, pools), basis, pool.variant.policy, pool.variant.model, trials, alpha)
        )
    entries.warnings += _warnings(list(traces.values()), pools, variants)
    return entries


def _pools(traces: Sequence[Trace]) -> list[_Pool]:
    pools: dict[frozenset[tuple[str, str]], _Pool] = {}
    for run, trace in enumerate(traces):
        for name, variant in trace.variants.items():
            if episodes := trace.episodes_of(name):
                set_up = {
                    "driver": variant.driver or name,
                    "wait": variant.policy,
                    "origin": variant.origin,
                    "version": variant.driver_version,
                    "model": variant.model,
                    **{key: value for key, value in variant.settings.items() if key.startswith(_SET_UP)},
                }
                texts = {key: str(value) for key, value in set_up.items()}
                pool = pools.setdefault(frozenset(texts.items()), _Pool(texts, variant))
                pool.runs.append((run, variant, episodes))
    return list(pools.values())


def _name(pool: _Pool, pools: Sequence[_Pool]) -> str:
    """As typed, with the driver and then the settings that are needed to tell it from the others."""
    several = len({each.set_up["driver"] for each in pools}) > 1

    def short(of: _Pool) -> str:
        name, driver = of.variant.name, of.set_up["driver"]
        return f"{driver}/{name}" if several and not f"{name}/".startswith(f"{driver}/") else name

    alike = [each.set_up for each in pools if each is not pool and short(each) == short(pool)]
    keys = dict.fromkeys(key for set_up in (pool.set_up, *alike) for key in set_up)
    telling = {next(key for key in keys if other.get(key) != pool.set_up.get(key)) for other in alike}
    parts = [f"{key.rpartition('.')[2]}={pool.set_up.get(key, 'unset')}" for key in keys if key in telling]
    return " ".join([short(pool), *parts])


def _by_task(variants: Sequence[Variant], read: Callable[[Variant], Any]) -> dict[str | None, set[Any]]:
    values = defaultdict(set)
    for variant in variants:
        values[variant.task].add(read(variant))
    return values


def _task(variant: Variant, hashes: dict[str | None, set[Any]]) -> str:
    """A task that was edited between runs is another task."""
    name = variant.task or _UNNAMED_TASK
    return f"{name}@{str(variant.task_hash)[:6]}" if len(hashes[variant.task]) > 1 else name


def _truth(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) and value >= 0 else None


def _trials(task: str, run: int, variant: Variant, episodes: Sequence[Episode]) -> Iterator[Trial]:
    table = episode_table(variant, episodes)
    floors = {key: table.is_floor(key) for key in ("time_s", "cost_usd")}
    for row, episode in enumerate(episodes):
        checks = episode.checks
        # A replay fails when a step's expected state does not come. Nothing checks a live agent.
        completed = False if episode.failed else _truth(checks.get("completed", variant.origin == "replay" or None))
        yield Trial(
            task,
            {"completed": completed, **{rule: _truth(checks.get(rule)) for rule in ("gui_only", "undisturbed")}},
            _truth(checks.get("timed_out")),
            _number(table["time_s"][row]),
            _number(table["cost_usd"][row]),
            _number(table["model_calls"][row]),
            disturbance={key: _number(checks.get(key)) for key in DISTURBANCES},
            floors=frozenset(key for key, flags in floors.items() if flags[row]),
            failed=episode.failed,
            cut_off=episode.cut_off,
            pair=None if episode.start.pair is None else (run, episode.start.pair),
        )


def _warnings(traces: Sequence[Trace], pools: Sequence[_Pool], variants: Sequence[Variant]) -> list[str]:
    warnings = [warning for variant in variants for warning in variant.warnings]
    episodes = [episode for pool in pools for _, _, own in pool.runs for episode in own]
    warnings += [warning for episode in episodes for warning in episode.warnings]
    checks = [episode.checks for episode in episodes]
    unmeasured = [each for each in checks if _truth(each.get("undisturbed")) is None]
    if unwatched := sum(not each.get("monitored") for each in unmeasured):
        warnings.append(f"disturbance was not measured in {unwatched} of {len(checks)} episodes; replay with --monitor")
    if blind := len(unmeasured) - unwatched:
        warnings.append(f"the monitor was on, but could not measure disturbance in {counted(blind, 'episode')}")
    if unguarded := sum(_truth(each.get("gui_only")) is None for each in checks if each):
        some = counted(unguarded, "episode")
        warnings.append(f"GUI-only is unmeasured in {some}; give the driver file a bypasses_gui list")
    if any(variant.task is None for variant in variants):
        warnings.append("a recording does not name its task, so all recordings are taken to be of the same one")
    for task, thinks in _by_task(variants, lambda variant: str(variant.settings.get("think_s"))).items():
        if len(thinks) > 1:
            warnings.append(f"{task} was replayed with different think times, which its seconds include")
    if len({str(trace.header.machine.get("id")) for trace in traces if trace.header}) > 1:
        warnings.append("the runs were made on different machines, so a difference in time may be the machine's")
    return warnings
