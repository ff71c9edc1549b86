"""Everything that a replay is asked to do, checked before anything starts."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from costmodel._drivers.actions.elements import Match, misspelt
from costmodel._drivers.base import Aimed, Driver
from costmodel._drivers.cli_driver import argv_of
from costmodel._drivers.described import action_values
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.templates import names_in
from costmodel._inputs.errors import InputError, Refused
from costmodel._replay.screen import is_on_x11
from costmodel._replay.settings import DEFAULT_THINK_S, Settings
from costmodel._replay.task import Budget, Step, Task
from costmodel._scenario.inputs import looks_by
from costmodel._scenario.layers import dotted
from costmodel._scenario.loading import check_waits
from costmodel._scenario.model_inputs import Billing
from costmodel._trace.records import Variant
from costmodel._waits.base import Policy
from costmodel._waits.policies import parse_policy

# Whether a driver can take a task. What it cannot do is refused before anything starts.


def check_task(task: Task, driver: DriverSpec) -> None:
    if (driver.file.opens == "command") != bool(task.app.command):
        has, wants = ("a program", "web pages") if task.app.command else ("a web page", "programs")
        other = "cua-driver" if task.app.command else "browser"
        raise InputError(f"{task.name} opens {has}, and {driver.name} drives only {wants}; try --driver {other}")
    for kind, steps in (("setup step", task.setup), ("step", task.steps)):
        for number, step in enumerate(steps, 1):
            for problem in _problems(step, task, driver):
                raise InputError(f"{task.name}: {kind} {number}{problem}")
    for problem in (problem for expect in task.check for problem in _role_problems(expect, driver)):
        raise InputError(f"{task.name}: its check{problem}")


def _problems(step: Step, task: Task, driver: DriverSpec) -> Iterator[str]:
    if problem := step.action.problem(task.folder):
        yield f": {problem}"
    for aimed in driver.calls_for(Aimed(step.action, dict.fromkeys(step.action.targets, "1")), step.answer):
        if not driver.can(verb := aimed.action.verb):
            yield f" is {step.action.verb}, and {driver.name} has no calls.{verb}"
        if driver.file.transport == "cli" and (call := driver.file.calls.of(verb)):
            try:
                argv_of(call, driver.values | action_values(aimed, driver.file))
            except Refused as refusal:
                yield f", on {driver.name}: {refusal}"
    for match in [*step.action.targets, *([step.expect] if step.expect else [])]:
        yield from _role_problems(match, driver)


def _role_problems(match: Match, driver: DriverSpec) -> Iterator[str]:
    file = driver.file
    only_aria = file.transport == "playwright" or (file.snapshot.aria and not file.snapshot.pattern)
    if match.role and (remedy := misspelt(match.role, [*file.roles, *file.roles.values()], only_aria)):
        yield f" has the role {match.role}, which {driver.name} does not report; {remedy}"


@dataclass(frozen=True)
class Plan:
    task: Task
    driver: DriverSpec
    policies: dict[str, Policy]
    """By the name of the variant that each makes."""
    think_s: float | None
    """None leaves it to each step, and then to the default."""
    settings: Settings
    billing: Billing
    own_desktop: bool
    monitor: bool = False
    simulate_user: bool = False
    warnings: Sequence[str] = ()
    noted: Mapping[str, object] = field(default_factory=dict)
    """Further settings for the run file to keep."""

    def __post_init__(self) -> None:
        if self.latency_s and (self.task.app.command or (self.task.app.url or "").lower().startswith("file:")):
            raise InputError(
                f"{self.task.name}: app.latency_s delays a web app's requests, and this has none; remove it"
            )
        file = self.driver.file
        if self.latency_s and file.transport != "playwright" and "browser_flags" not in names_in(file.launch_templates):
            raise InputError(
                f"app.latency_s needs {self.driver.name}'s file to start its browser with {{browser_flags}}"
            )
        if self.simulate_user and (self.own_desktop or self.desktop == "own"):
            remedy = "leave out --own-desktop" if self.own_desktop else "use --monitor"
            raise InputError(
                "--simulate-user presses real keys, so it works only on the private desktop that a program gets on "
                f"Linux, and never on yours; {remedy}"
            )

    @property
    def desktop(self) -> Literal["private", "own"] | None:
        """Where the app is shown. A browser is taken to be headless unless something says that it is not."""
        if self.task.app.command:
            return "private" if sys.platform == "linux" and not self.own_desktop else "own"
        headless = self.driver.file.options.get("headless", not self.own_desktop)
        return None if headless else "own"

    @property
    def budget(self) -> Budget:
        """The task's own, but for what `--set` changes."""
        given = self.settings.task
        return self.task.budget.model_copy(update={key: getattr(given, key) for key in given.model_fields_set})

    @property
    def latency_s(self) -> float:
        given = self.settings.app.latency_s
        return self.task.app.latency_s if given is None else given

    def wait_of(self, variant: str) -> Policy:
        policy = self.policies[variant]
        env = {"DISPLAY": ":private"} if self.desktop == "private" else os.environ
        if policy.watches_desktops and is_on_x11(self.driver, env):
            return policy
        return policy.fallback if policy.fallback and _lacking_call(policy, self.driver) else policy

    def think_s_of(self, step: Step) -> float:
        return step.think_s if self.think_s is None and step.think_s is not None else self.default_think_s

    def budget_warnings(self) -> list[str]:
        """For a budget that even an episode with no stale look and an instant driver would go over."""
        rate = 0 if self.settings.driver.returns_state else self.settings.agent.look_rate
        steps, budget = self.task.steps, self.budget
        calls = [1 + int(looks_by(number, rate) - looks_by(number - 1, rate)) for number in range(1, len(steps) + 1)]
        calls[-1] += 1  # the answer
        think_s = sum(count * self.think_s_of(step) for count, step in zip(calls, steps, strict=True))
        needs = {"budget_turns": (sum(calls), "model calls"), "budget_s": (think_s, "s to think")}
        return [
            f"{self.task.name} needs at least {need:g} {unit} and its {key} is {getattr(budget, key):g}, so every "
            f"episode will time out; raise {key} in the task, or with --set task.{key}=N"
            for key, (need, unit) in needs.items()
            if need > getattr(budget, key)
        ]

    def bypasses(self, actions: Iterable[Aimed]) -> dict[str, bool | None]:
        """Whether the tool behind the looks, and each behind those actions, bypassed the GUI."""
        file, found = self.driver.file, dict[str, bool | None]()
        for name, values in [("observe", {}), *((each.action.verb, action_values(each, file)) for each in actions)]:
            call, tool = file.calls.of(name), self.driver.tool(name)
            arguments = call.arguments(self.driver.values | values) if call else {}
            found[tool] = found.get(tool) or self.driver.bypasses_gui(tool, arguments)
        return found

    def variant(self, name: str, driver: Driver) -> Variant:
        policy = self.wait_of(name)
        warnings = [*self.warnings, *self.billing.warnings, *self.budget_warnings()]
        if policy is not self.policies[name]:
            warnings.append(self.policies[name].fallback_note(self.driver.name))
        if policy.doubles(self.driver.file.own_wait):
            warnings.append(f"{self.driver.name} has a {policy.kind} wait of its own, which {name} doubles")
        if self.settings.driver.tools_in_prefix and driver.tool_definition_bytes is None:
            warnings.append(f"{self.driver.name} has no tool definitions to add to the prefix")
        if self.settings.driver.returns_state and self.settings.agent.look_rate < 1:
            warnings.append("agent.look_rate changes nothing while driver.returns_state is true")
        state = self.driver.file.state
        if state and state.file and self.settings.driver.returns_state and not policy.waits:
            warnings.append(
                f"{self.driver.name} links to its state in a file, which is counted as sent with the action; "
                "if your agent spends a call to read it, --set driver.returns_state=false"
            )
        given = {
            "model": self.settings.model.stored(),
            "task": dict(self.budget),
            "agent": {key: value for key, value in self.settings.agent if value is not None},
            **({"app": {"latency_s": self.latency_s}} if self.latency_s else {}),
            "driver": dict(self.settings.driver) | self.driver.file.options,
        }
        own_times = self.think_s is None and any(step.think_s is not None for step in self.task.steps)
        settings = {
            "think_s": None if own_times else self.default_think_s,
            **dotted(given, "--set"),
            "change_signal": self.driver.change_signal,
            "own_desktop": self.own_desktop,
            **{key: True for key in ("monitor", "simulate_user") if getattr(self, key)},
            **self.noted,
        }
        return Variant(
            name,
            driver=self.driver.name,
            driver_version=driver.version,
            policy=str(policy),
            task=self.task.name,
            task_hash=self.task.hash,
            model=self.billing.model_id,
            rates=self.billing.rates,
            tokens_basis="estimated",
            tool_definition_bytes=driver.tool_definition_bytes,
            steps=[step.stored_label for step in self.task.steps],
            settings=settings,
            warnings=warnings,
            origin="replay",
        )

    @property
    def default_think_s(self) -> float:
        return DEFAULT_THINK_S if self.think_s is None else self.think_s


def _lacking_call(policy: Policy, driver: DriverSpec) -> str | None:
    call = policy.watches.call if policy.watches else None
    return call if call and not driver.can(call) else None


def read_policies(waits: Sequence[str], task: Task, driver: DriverSpec) -> dict[str, Policy]:
    """Also checks that this driver can take this task under them."""
    if not waits:
        raise InputError("give at least one wait policy")
    check_waits(waits)
    check_task(task, driver)
    policies = {wait: parse_policy(wait) for wait in waits}
    for wait, policy in policies.items():
        if needed := _lacking_call(policy, driver) and _lacking_call(policy.fallback or policy, driver):
            raise InputError(f"--wait {wait} needs calls.{needed}, which the driver {driver.name} does not have")
    return policies
