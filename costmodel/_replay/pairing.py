"""The two plans of a regression trial: alike in everything but the driver."""

from collections.abc import Mapping
from typing import Any

from costmodel._bundled import StrPath
from costmodel._drivers.driver_file import load_driver
from costmodel._replay.lineup import changes_for
from costmodel._replay.plan import Plan, read_policies
from costmodel._replay.settings import read_settings
from costmodel._replay.task import Task
from costmodel._scenario.layers import dotted

# With so short a think, the usual ten looks would give an app only a second, and the usual turns would run out.
_PATIENCE = {"agent.second_looks": 50, "task.budget_turns": 10_000}


def paired_plans(
    task: Task,
    sources: Mapping[str, StrPath],
    wait: str,
    think_s: float,
    changes: Mapping[str, Any],
    own_desktop: bool,
    noted: Mapping[str, Any],
) -> list[Plan]:
    """A change whose key starts with a side's name, as in `candidate.driver.overlay`, is for that side alone."""
    specs = {side: load_driver(source) for side, source in sources.items()}
    given = dotted(changes, "--set")
    shared = {key: value for key, value in given.items() if key.partition(".")[0] not in specs}
    plans = []
    for side, spec in specs.items():
        common, warnings = changes_for(spec, specs.values(), shared)
        own = {key.partition(".")[2]: value for key, value in given.items() if key.startswith(f"{side}.")}
        settings, billing, spec = read_settings(_PATIENCE | common | own, None, spec)
        policies = {side: read_policies([wait], task, spec)[wait]}
        plans.append(
            Plan(task, spec, policies, think_s, settings, billing, own_desktop, warnings=warnings, noted=noted)
        )
    return plans
