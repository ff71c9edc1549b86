"""Trying a driver file step by step, as far as its first failure."""

import io
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import anyio
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from mcp.types import Tool
from PIL import Image
from referencing import Registry
from referencing.exceptions import Unresolvable

from costmodel._doctor.check import Check, Stages, Stopped
from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.elements import Element, Target
from costmodel._drivers.base import Aimed, Driver, Observation, Session, act
from costmodel._drivers.chromium import BrowserFailed
from costmodel._drivers.driver_file import DriverSpec, load_driver
from costmodel._drivers.launch import check_present, launch
from costmodel._drivers.processes import Family, family
from costmodel._drivers.program import LOG, find_program
from costmodel._drivers.templates import as_text
from costmodel._inputs.bundled import StrPath, locate
from costmodel._inputs.errors import DriverError, InputError, Refused, suggest
from costmodel._replay.apps import Apps, OpenApp
from costmodel._replay.desktop import start_desktop
from costmodel._replay.plan import read_policies
from costmodel._replay.settings import read_settings
from costmodel._replay.task import Step, Task, load_task
from costmodel._replay.untimed import UntimedSession, references
from costmodel._replay.worker import run_on_worker
from costmodel._waits.clock import RealClock

# Holding a driver file's calls to the tools that its server lists.


class Mismatch(NamedTuple):
    text: str
    is_certain: bool = True
    """A server may well take an argument that its schema neither lists nor forbids."""


class _Captured(str):
    """Stands for a value whose type is not known until the driver has answered."""


def mismatches(spec: DriverSpec, tools: Sequence[Tool]) -> Iterator[Mismatch]:
    schemas = {tool.name: tool.input_schema for tool in tools}
    values = _samples(spec)
    for key, call in spec.file.every_call.items():
        if call.tool in schemas:
            yield from _against(schemas[call.tool], call.arguments(values), f"{key}.args", call.tool)
        else:
            yield Mismatch(f"{key}.tool is {call.tool}, which the driver lacks; {suggest(call.tool, schemas)}")


def _samples(spec: DriverSpec) -> dict[str, object]:
    """Values of the types that a replay would fill in."""
    captures = [*spec.file.capture, *(name for call in spec.file.setup for name in call.capture)]
    return {
        **dict.fromkeys(("app", "scratch", "browser"), "1"),
        **{name: sample for action in ACTIONS.values() for name, sample in action.samples.items()},
        **{"pid": 1, "episode": 1, "browser_flags": [], "with_state": True, "root": False},
        **dict.fromkeys(captures, _Captured("1")),
        **spec.values,
    }


def _against(schema: dict[str, Any], arguments: dict[str, Any], key: str, tool: str) -> Iterator[Mismatch]:
    listed = schema.get("properties") or {}
    unlisted = [name for name in arguments if name not in listed]
    if (is_closed := schema.get("additionalProperties") is False) or listed:
        for name in unlisted:
            remedy = suggest(name, listed) if listed else "remove it"
            yield Mismatch(f"{key}.{name} is not a parameter of {tool}; {remedy}", is_closed)
    validator = validator_for(schema, Draft202012Validator)
    try:
        validator.check_schema(schema)
        # An empty registry keeps a schema's remote references from being fetched.
        errors = list(validator(schema, registry=Registry()).iter_errors(arguments))
    except (SchemaError, Unresolvable):
        yield Mismatch(f"{key} was not checked: the schema of {tool} is not usable", is_certain=False)
        return
    for error in errors:
        is_reported = error.validator == "additionalProperties" and not error.absolute_path
        # Of a sample only the type is real.
        is_sample = error.instance == "1" and error.validator not in ("type", "anyOf")
        if not (is_reported or is_sample or isinstance(error.instance, _Captured)):
            place = ".".join([key, *(as_text(part) for part in error.absolute_path)])
            as_number = error.instance == "1" and error.validator_value in ("integer", "number")
            problem = 'is text, and a number is wanted; write "{NAME:int}"' if as_number else error.message[:200]
            yield Mismatch(f"{place} does not suit {tool}: {problem}")


def try_driver(
    source: StrPath, task: StrPath | None, changes: Mapping[str, object], own_desktop: bool
) -> tuple[list[Check], list[str]]:
    """Gives the steps that were taken, and warnings. Only bad input is raised."""
    path, stages = locate("driver", source), Stages()
    if others := [key for key in changes if key.partition(".")[0].lower() != "driver"]:
        raise InputError(f"--set: {others[0]} does not apply to doctor; give only driver.NAME=VALUE")
    stages.begin("file")
    settings, _, spec = read_settings(changes, None, load_driver(source))
    trial = _Trial(spec, _task_for(spec, task), own_desktop, settings.driver.timeout_s, stages)
    stages.passed(str(path))
    trial.run()
    return stages.checks, stages.warnings


def _task_for(spec: DriverSpec, source: StrPath | None) -> Task | None:
    """The user's task, or else the first step of each kind in a bundled one."""
    if source is not None:
        read_policies(["none"], task := load_task(source), spec)
        return task
    task = load_task("demo" if spec.file.opens == "url" else "calculator")
    if task.app.command and not shutil.which(task.app.command[0]):
        return None
    firsts = {step.action.verb: step for step in reversed(task.steps) if spec.can(step.action.verb)}
    return replace(task, steps=[step for step in task.steps if step is firsts.get(step.action.verb)])


@dataclass(frozen=True)
class _Trial:
    spec: DriverSpec
    task: Task | None
    own_desktop: bool
    timeout_s: float
    stages: Stages

    @property
    def _is_private(self) -> bool:
        return self.spec.file.opens == "command" and sys.platform == "linux" and not self.own_desktop

    @property
    def _may_act(self) -> bool:
        """A driver that does not say that it is headless is taken to be on the user's screen, if there is one."""
        has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
        is_headless = self.spec.file.opens == "url" and self.spec.file.options.get("headless") is True
        return self.own_desktop or self._is_private or is_headless or not has_screen

    def run(self) -> None:
        with family() as everyone, everyone.branch() as processes:
            try:
                self._find_program()
                if self._is_private:
                    self.stages.begin("desktop")
                    start_desktop(processes)
                    self.stages.passed("private, so nothing appears on your screen")
                with processes.branch() as drivers:
                    self._drive(drivers)
            except BrowserFailed as failure:
                self.stages.stopped(failure.cause, failure.remedy)
            except DriverError as error:
                # A server that lacks an essential tool is turned away as it starts, with the key that names the tool.
                keys = [key for key in self.spec.file.every_call if f"for {key};" in str(error)]
                self.stages.stopped(str(error), f"check {keys[0]}.tool" if keys else None)
            except Stopped as stop:
                self.stages.stopped(str(stop), stop.remedy, stop.status)

    def _find_program(self) -> None:
        spec = self.spec
        self.stages.begin("program", "check command" if spec.folder else None)
        check_present(spec)
        self.stages.passed(find_program(spec) if spec.file.command else "built in")

    def _drive(self, processes: Family) -> None:
        try:
            run_on_worker(lambda: self._launch(processes))
        except (Refused, Stopped) as error:
            stop = error if isinstance(error, Stopped) else Stopped(f"the driver refused: {str(error)[:600]}")
            has_log = stop.status == "failed" and (processes.scratch / LOG).exists()
            raise Stopped(f"{stop}{processes.log_tail(LOG) if has_log else ''}", stop.remedy, stop.status) from None

    async def _launch(self, processes: Family) -> None:
        self.stages.begin("start", "check command and env" if self.spec.file.command else None)
        async with launch(self.spec, processes, self.timeout_s, RealClock()) as driver:
            self.stages.passed(f"version {driver.version}" if driver.version else "it gives no version", driver.version)
            if self.spec.file.transport == "mcp":
                self._check_tools(driver)
            await self._open(driver, processes)

    def _check_tools(self, driver: Driver) -> None:
        from costmodel._drivers.mcp_driver import McpDriver

        assert isinstance(driver, McpDriver)
        self.stages.begin("tools", "change the key that is named")
        found = list(mismatches(driver.spec, driver.tools))
        self.stages.warnings += [mismatch.text for mismatch in found if not mismatch.is_certain]
        if certain := [mismatch.text for mismatch in found if mismatch.is_certain]:
            raise Stopped("\n".join(certain))
        listed = f"{len(driver.tools)} tools listed, in {driver.tool_definition_bytes:,} bytes"
        self.stages.passed(f"the file's {len(self.spec.file.every_call)} calls suit the {listed}")

    async def _open(self, driver: Driver, processes: Family) -> None:
        self.stages.begin("app", "check the task's app")
        if not self.task:
            raise Stopped("there is no program to try it on", "give --task, or on Linux install galculator", "skipped")
        if not self._may_act:
            raise Stopped("from here on it would act on your own desktop or device", "add --own-desktop", "skipped")
        apps = Apps(self.task, processes, self.stages.warnings.append)
        async with apps.fresh(processes, self._is_private) as app:
            self.stages.passed(f"{self.task.name}: {app.running.url or self.task.app.command[0]}")
            keys = [*(["setup"] if self.spec.file.setup else []), *(["calls.navigate"] if app.running.url else [])]
            self.stages.begin("setup", f"check {' and '.join(keys)}" if keys else None)
            async with driver.open(app.running) as session:
                calls = [call.tool for call in self.spec.file.setup] + [self.spec.tool("navigate")] * bool(
                    app.running.url
                )
                await UntimedSession(session, self.spec, self.task, app, RealClock()).set_up()
                self.stages.passed(", ".join(calls) or "none is needed")
                await SessionTrial(session, self.spec, app, self.stages, self.timeout_s).run(self.task)
                self.stages.begin("teardown", "check teardown")


# The steps that are taken once the app is open.

_PROGRAM_OPENS_S = 20
_REACTION_S = 5
_POLL_S = 0.1
_SHOWN = 8


class SessionTrial:
    def __init__(self, session: Session, spec: DriverSpec, app: OpenApp, stages: Stages, timeout_s: float) -> None:
        self._session, self._spec, self._app, self._stages, self._timeout_s = session, spec, app, stages, timeout_s

    async def run(self, task: Task) -> None:
        await self._observe()
        for name, read in {"tree": self._tree, "screenshot": self._screenshot, "windows": self._windows}.items():
            if self._spec.can(name):
                self._stages.begin(name, f"check calls.{name}")
                self._stages.passed(await read())
        for step in task.steps:
            self._stages.begin(step.action.verb, f"check calls.{step.action.verb} and refusals")
            self._stages.passed(f"{step}: {await self._act(step, task)}")

    async def _look(self, until: Callable[[Observation], object], patience_s: float = _REACTION_S) -> Observation:
        """The first observation that satisfies `until`, or else the last."""
        deadline_s = anyio.current_time() + min(patience_s, self._timeout_s)
        while True:
            if ended := self._app.exit_note():
                raise Stopped(ended, "check the task's app.command")
            is_last = anyio.current_time() >= deadline_s
            try:
                seen = await self._session.observe()
                await seen.look_closer()
                if until(seen) or is_last:
                    return seen
            except Refused:
                if is_last:
                    raise
            await anyio.sleep(_POLL_S)

    async def _observe(self) -> None:
        self._stages.begin("observe", "check calls.observe")
        seen = await self._look(lambda seen: seen.elements, _PROGRAM_OPENS_S if self._app.running.pid else _REACTION_S)
        _require_elements(seen)
        if missing := self._spec.file.capture.keys() - seen.captured.keys():
            raise Stopped(f"nothing was captured as {min(missing)}{_quoted(seen)}", f"check capture.{min(missing)}")
        roles = Counter(element.role or "with no role" for element in seen.elements).most_common(4)
        counts = ", ".join(f"{count} {role}" for role, count in roles)
        self._stages.passed(f"{len(seen.elements)} elements in {seen.size().text_bytes:,} bytes ({counts})")

    async def _tree(self) -> str:
        _require_elements(seen := await self._session.tree())
        return f"{len(seen.elements)} elements"

    async def _screenshot(self) -> str:
        image = Image.open(io.BytesIO(await self._session.screenshot()))
        return f"{image.width} × {image.height} {image.format}"

    async def _windows(self) -> str:
        windows = await self._session.windows()
        if not windows - {"None"} and self._app.running.pid:
            raise Stopped("no window was found in its answer", "check snapshot.windows or snapshot.window_pattern")
        return f"{len(windows)} found" if windows else "no dialog or other page is open"

    async def _act(self, step: Step, task: Task) -> str:
        action, expect = step.action.within(self._app.running.url, task.folder), step.expect
        before = await self._look(lambda seen: seen.elements and references(action, seen, alone=False) is not None)
        refs = {target: _find(target, before.targets).ref or "" for target in action.targets}
        with_state = self._spec.file.returns_state
        reply = await act(
            self._session, self._spec.calls_for(Aimed(action, refs, before.captured, with_state), step.answer)
        )
        state = ", with the state" if with_state and reply.read_fresh() else ""
        if with_state and self._spec.file.state and not state and isinstance(action, Click):
            self._stages.warnings.append("a click's result had no state, so a replay would look again; check state")
        if expect is None or expect.shown_by(before):
            return f"accepted{state}; the step has no expect that could show whether it landed"
        if not expect.shown_by(after := await self._look(expect.shown_by)):
            changed = "The screen changed" if after.state != before.state else "Nothing changed"
            raise Stopped(
                f"{step} was accepted, but {expect} was not seen. {changed}, and the driver answered: "
                f"{reply.text[:300]!r}",
                f"if that is a refusal, add it to refusals.refused; else check calls.{action.verb} and snapshot",
            )
        return f"landed{state}"


def _quoted(seen: Observation) -> str:
    lines = [f"\n  {line[:160]}" for line in seen.text.splitlines()[:_SHOWN]]
    return "".join(["\nIts answer begins:", *lines]) if lines else "\nIts answer has no text."


def _require_elements(seen: Observation) -> None:
    if not seen.elements:
        raise Stopped(f"no element was parsed{_quoted(seen)}", "check snapshot.elements or snapshot.pattern")


def _find(target: Target, elements: Sequence[Element]) -> Element:
    if len(found := target.matches(elements)) == 1:
        return found[0]
    if found:
        raise Stopped(
            f"{len(found)} elements match {target}", "add inside or nth to the task's step, or narrow snapshot"
        )
    if target.matches([element._replace(ref="any") for element in elements]):
        raise Stopped(f"{target} was parsed without a reference", "check the ref of snapshot")
    if target.name and (named := Target(name=target.name).matches(elements)) and target.role:
        role = next((element.role for element in named if element.role != "text"), named[0].role)
        raise Stopped(
            f'"{target.name}" has the role {role}, not {target.role}', f"add `{role}: {target.role}` to roles"
        )
    parsed = ", ".join(f'{element.role} "{element.name}"' for element in elements[:_SHOWN])
    raise Stopped(f"{target} is not among the {len(elements)} elements, which begin {parsed}", "check snapshot")
