"""From what was asked for to a plan for each driver. The plans are alike in everything but the driver."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from costmodel._drivers.driver_file import DriverSpec, load_driver
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError
from costmodel._replay.plan import Plan, read_policies
from costmodel._replay.settings import read_settings
from costmodel._replay.task import Task
from costmodel._scenario.layers import dotted

# With so short a think, the usual ten looks would give an app only a second, and the usual turns would run out.
_PATIENCE = {"agent.second_looks": 50, "task.budget_turns": 10_000}


@dataclass(frozen=True)
class Request:
    task: Task
    waits: Sequence[str]
    think_s: float | None
    changes: Mapping[str, object]
    own_desktop: bool
    model: str | None = None

    def side_by_side(self, sources: Sequence[StrPath], monitor: bool, simulate_user: bool) -> list[Plan]:
        drivers, plans = _named_drivers(sources), []
        given = dotted(self.changes, "--set")
        for name, spec in drivers.items():
            plan = self._plan(spec, drivers.values(), given, {})
            prefix = f"{name}/" if len(drivers) > 1 else ""
            policies = {prefix + wait: policy for wait, policy in plan.policies.items()}
            plans.append(
                replace(plan, policies=policies, monitor=monitor or simulate_user, simulate_user=simulate_user)
            )
        return plans

    def paired(self, sources: Mapping[str, StrPath], noted: Mapping[str, object]) -> list[Plan]:
        """A change whose key starts with a side's name, as in `candidate.driver.overlay`, is for that side alone."""
        specs = {side: load_driver(source) for side, source in sources.items()}
        given = dotted(self.changes, "--set")
        shared = {key: value for key, value in given.items() if key.partition(".")[0] not in specs}
        plans = []
        for side, spec in specs.items():
            own = {key.partition(".")[2]: value for key, value in given.items() if key.startswith(f"{side}.")}
            plan = self._plan(spec, specs.values(), _PATIENCE | shared, own)
            (policy,) = plan.policies.values()
            plans.append(replace(plan, policies={side: policy}, noted=noted))
        return plans

    def _plan(
        self, driver: DriverSpec, everyone: Iterable[DriverSpec], shared: dict[str, object], own: dict[str, object]
    ) -> Plan:
        """A shared change to an option that only the other drivers have is left out, with a warning."""
        options = driver.file.options
        foreign = {f"driver.{name}" for other in everyone for name in other.file.options if name not in options}
        warnings = [
            f"{driver.name} has no option {key}, so it ran as its file has it" for key in shared if key in foreign
        ]
        changes = {key: value for key, value in shared.items() if key not in foreign} | own
        settings, billing, driver = read_settings(changes, self.model, driver)
        policies = read_policies(self.waits, self.task, driver)
        return Plan(self.task, driver, policies, self.think_s, settings, billing, self.own_desktop, warnings=warnings)


def _named_drivers(sources: Sequence[StrPath]) -> dict[str, DriverSpec]:
    """By the file's name, or as typed where two files share one."""
    if not sources:
        raise InputError("give at least one driver")
    if twice := [source for source, count in Counter(map(str, sources)).items() if count > 1]:
        raise InputError(
            f"--driver {twice[0]} is given twice; give each once, or use regress to time it against itself"
        )
    specs = [load_driver(source) for source in sources]
    uses = Counter(spec.name for spec in specs)
    return {
        spec.name if uses[spec.name] == 1 else str(source): spec for source, spec in zip(sources, specs, strict=True)
    }
