"""Trying each read and action of a driver on an open app."""

import io
from collections import Counter
from collections.abc import Callable, Sequence

import anyio
from PIL import Image

from costmodel._doctor.check import Stages, Stopped
from costmodel._drivers.acting import act
from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.elements import Element, Target
from costmodel._drivers.base import Aimed, Observation, Session
from costmodel._drivers.driver_file import DriverSpec
from costmodel._inputs.errors import Refused
from costmodel._replay.apps import OpenApp
from costmodel._replay.task import Step, Task
from costmodel._replay.untimed import references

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
