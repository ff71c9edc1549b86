"""Looking and acting off the clock: an episode's warm-up, its `setup`, its `check`, and `inspect`."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from costmodel._drivers.actions.base import Action, Refs
from costmodel._drivers.actions.elements import Element, Expect, Layout, Target
from costmodel._drivers.base import Aimed, Expired, Observation, Session, act
from costmodel._drivers.driver_file import DriverSpec
from costmodel._inputs.errors import DriverError, Refused
from costmodel._replay.apps import OpenApp
from costmodel._replay.task import Step, Task
from costmodel._waits.clock import Clock

# Finding an action's targets in a look, and saying why a step could not be taken.

_MOST_LISTED = 12


class StepFailed(Exception):
    def __init__(self, cause: str, detail: str = "", seen: Observation | None = None) -> None:
        """The cause is stored in the run file. The detail may quote the screen, so it is only shown."""
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause, self.seen = cause, seen


def references(action: Action, seen: Observation, alone: bool = True) -> Refs | None:
    """None if a target is missing. Unless it must be `alone`, the first of several matches is taken."""
    refs = {}
    for target in action.targets:
        if not (matches := target.matches(seen.targets)):
            return None
        if alone and len(matches) > 1:
            raise StepFailed(
                "the target is ambiguous",
                f"{len(matches)} elements match {target}; add one of {_choices(matches, seen)}",
            )
        refs[target] = matches[0].ref or ""
    return refs


def _choices(matches: Sequence[Element], seen: Observation) -> str:
    """What a step could add to pick each of them."""
    places = enumerate(zip(matches, Layout(seen.targets).told_apart(matches), strict=True), 1)
    has_one_role = len({each.role for each in matches}) == 1
    return _some(
        [
            f'inside: "{place}" (or nth: {nth})'
            if place
            else f"nth: {nth}" + ("" if has_one_role else f" (the {each.role})")
            for nth, (each, place) in places
        ]
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    )


def partial_note(seen: Observation) -> str:
    return "" if seen.whole else "; the driver's last look left elements out"


def unmet_note(expect: Expect, seen: Observation) -> str:
    is_hidden = not expect.absent and expect.holds(seen.elements)
    return f"{expect}{', which is in the page where a person cannot see it' if is_hidden else ''}"


def missing_target(action: Action, observation: Observation) -> str:
    target = next((each for each in action.targets if not each.matches(observation.targets)), None)
    if (
        target
        and target.inside
        and (elsewhere := Target(role=target.role, name=target.name).matches(observation.targets))
    ):
        return f"there is no {target}; the screen has it at {_choices(elsewhere, observation)}"
    role = target.role.lower() if target and target.role else None
    usable = [each for each in observation.elements if each.ref and each.name]
    shown = [f'{each.role} "{each.name}"' for each in [each for each in usable if each.role == role] or usable]
    names = _some(list(dict.fromkeys(shown))) or "nothing with a name"
    return f"there is no {target}; the screen has {names}{partial_note(observation)}"


_POLL_S = 0.05
_OPEN_S = 20
_WHOLE_S = 5
"""An app that is still starting is read in part. After this, it is taken to be too large to be read whole."""
_PATIENCE_S = 15
_STEADY_S, _MOST_UNSTEADY_S = 0.3, 5
_TRIES = 3


class SetupFailed(DriverError):
    """An episode cannot start without its setup, so this ends the run."""


class UntimedSession:
    def __init__(self, session: Session, spec: DriverSpec, task: Task, app: OpenApp, clock: Clock) -> None:
        self._session, self._spec, self._task, self._app, self._clock = session, spec, task, app, clock

    async def look_until(
        self, holds: Callable[[Observation], Awaitable[bool]], patience_s: float = _PATIENCE_S
    ) -> Observation:
        """The first look of which that holds, or else the last. A refusal is raised only if it is the last."""
        deadline_s = self._clock.now() + patience_s
        while True:
            is_last = self._clock.now() > deadline_s
            try:
                if await holds(seen := await self._session.tree()) or is_last:
                    return seen
            except Refused:
                if is_last or self._app.exit_note():
                    raise
            await self._clock.sleep(_POLL_S)

    async def steady(self, for_s: float) -> list[Observation]:
        """Each state that the screen goes through, until one has lasted that long or it never will."""
        states: list[Observation] = []
        changed_s = self._clock.now()

        async def lasted(seen: Observation) -> bool:
            nonlocal changed_s
            await seen.look_closer()
            if states and [each.shown for each in seen.visible] == [each.shown for each in states[-1].visible]:
                states.pop()
            else:
                changed_s = self._clock.now()
            states.append(seen)
            return self._clock.now() - changed_s >= for_s

        await self.look_until(lasted, for_s + _MOST_UNSTEADY_S)
        return states

    async def await_app(self) -> None:
        """Raises `Refused` if the driver cannot read it."""
        first, start_s = next(iter([*self._task.setup, *self._task.steps]), None), self._clock.now()
        # Through a driver file, no elements may mean junk, so a page may be blank only if the task starts elsewhere.
        starts_elsewhere = first and first.action.address
        may_be_blank = self._app.running.url and (self._spec.file.transport == "playwright" or starts_elsewhere)

        async def is_open(seen: Observation) -> bool:
            if note := self._app.exit_note():
                raise DriverError(note)
            return bool(may_be_blank or (seen.elements and (seen.whole or self._clock.now() > start_s + _WHOLE_S)))

        if not await is_open(seen := await self.look_until(is_open, _OPEN_S)):
            raise Refused(f"the driver file's snapshot finds no element in its answer: {seen.text[:200]!r}")

    async def await_targets(self, step: Step) -> Observation:
        async def has_them(seen: Observation) -> bool:
            await seen.look_for(step.action.targets)
            return references(step.action, seen, alone=False) is not None

        return await self.look_until(has_them)

    async def take(self, step: Step) -> Observation:
        """Acts, and waits for the step's `expect`. Gives the look that it acted on."""
        action = step.action.within(self._app.running.url, self._task.folder)
        for tries_left in reversed(range(_TRIES)):
            before = await self.await_targets(step)
            if (refs := references(action, before)) is None:
                raise StepFailed("the target was not found", missing_target(action, before))
            await before.look_closer()
            with suppress(*[Expired] * bool(tries_left)):
                await act(self._session, self._spec.calls_for(Aimed(action, refs, before.captured), step.answer))
                break
        if step.expect:
            await self.confirm([step.expect], "the expected state never came", _PATIENCE_S)
        return before

    async def confirm(self, expects: Sequence[Expect], cause: str, patience_s: float) -> None:
        async def shows_all(seen: Observation) -> bool:
            return all([await seen.shows(expect) for expect in expects])

        seen = await self.look_until(shows_all, patience_s)
        if unmet := [unmet_note(expect, seen) for expect in expects if not expect.shown_by(seen)]:
            raise StepFailed(cause, f"expected {'; '.join(unmet)}{partial_note(seen)}", seen)

    async def set_up(self) -> None:
        for number, step in enumerate(self._task.setup, 1):
            try:
                await self.take(step)
                if not (step.expect or step.action.leaves):
                    await self.steady(_STEADY_S)
            except (StepFailed, Refused) as error:
                raise SetupFailed(f"setup failed at its step {number} ({step})\n{error}") from None
        if self._task.steps and (self._task.setup or self._task.app.serve):
            await self.await_targets(self._task.steps[0])
