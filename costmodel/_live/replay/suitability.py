"""Whether a driver can take a task. What it cannot do is refused before anything starts."""

from collections.abc import Iterator

from costmodel._actions.elements import Match
from costmodel._actions.roles import misspelt
from costmodel._drivers.base import Aimed
from costmodel._drivers.cli_driver import argv_of
from costmodel._drivers.described import action_values
from costmodel._drivers.driver_file import DriverSpec
from costmodel._errors import InputError, Refused
from costmodel._live.task import Step, Task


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
