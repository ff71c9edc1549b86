"""The scripted agent. It knows only what it has observed, and pays a model call for every decision."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.base import Aimed, Expired, Observation, Reply, Session, act
from costmodel._inputs.errors import Refused
from costmodel._replay.plan import Plan
from costmodel._replay.recorder import Meter, Recorder
from costmodel._replay.screen import LiveScreen
from costmodel._replay.task import Step
from costmodel._replay.timeline import Timeline
from costmodel._replay.untimed import StepFailed, missing_target, partial_note, references, unmet_note
from costmodel._scenario.inputs import looks_by
from costmodel._show.words import counted
from costmodel._trace.records import Returned
from costmodel._waits.base import Policy
from costmodel._waits.clock import Clock

_T = TypeVar("_T")
_NOTABLE_S = 0.25
_RENEWALS = 3


class OverBudget(StepFailed):
    """The episode has timed out."""


class _SightedTimeline(Timeline):
    """Asks the page whether the step's `expect` can be seen, after each read of the tree has been timed."""

    async def _probe(self, name: str, read: Callable[[], Awaitable[_T]]) -> tuple[float, _T]:
        at_s, seen = await super()._probe(name, read)
        if isinstance(seen, Observation) and self.expect and self._unready_at_s is not None:
            await seen.shows(self.expect)
        return at_s, seen


class Agent:
    def __init__(
        self,
        plan: Plan,
        policy: Policy,
        session: Session,
        recorder: Recorder,
        clock: Clock,
        tool_bytes: int,
        env: Mapping[str, str],
    ) -> None:
        self._plan, self._policy, self._session = plan, policy, session
        self._recorder, self._clock = recorder, clock
        self._meter = Meter(plan.settings, plan.billing, tool_bytes)
        self._timeline = _SightedTimeline(session, plan.driver, recorder, clock) if policy.needs_expect else None
        self._screen = self._timeline or LiveScreen(session, plan.driver, env)
        self._think_s = plan.default_think_s
        self._seen = self._seen_before_act = Observation("")
        self._warned_of_images = False
        # State that comes with an action was taken before our wait, so under any other policy the look is made anew.
        self._uses_reply = plan.settings.driver.returns_state and not policy.waits
        self._budget, self._turns = plan.budget, 0
        self.calls: list[Aimed] = []
        """What it has asked the driver to do."""
        self.own_waits: Counter[str] = Counter()
        """How the driver said that its own waits ended."""
        self._awaited: Expect | None = None
        """This step's `expect`, until a look shows it."""
        self.unconfirmed: Expect | None = None
        """The latest `expect` of any step, until it is seen to hold."""

    async def run(self, first: Observation, url: str | None, on_step: Callable[[int], None]) -> None:
        self._seen = self._seen_before_act = first
        size = self._receive(first)
        self._recorder.event("first_observation", 0, text_bytes=size.text_bytes, images=size.images)
        for number, step in enumerate(self._plan.task.steps, 1):
            self._recorder.step = number
            on_step(number)
            self._think_s = self._plan.think_s_of(step)
            await self._take(step, number, step.action.within(url, self._plan.task.folder))
        self._recorder.step += 1
        await self._think("answer")
        if self._timeline:
            self._timeline.end_step()
        self._check_time()

    @property
    def seen(self) -> Observation:
        return self._seen

    def _check_time(self) -> None:
        if self._recorder.last_end_s > self._budget.budget_s:
            raise OverBudget(f"timed out: over the budget of {self._budget.budget_s:g} s (task.budget_s)")

    async def _take(self, step: Step, number: int, action: Action) -> None:
        returns_state, agent = self._plan.settings.driver.returns_state, self._plan.settings.agent
        baseline, reply = await self._act_when_possible(step, action)
        self._awaited, self.unconfirmed = step.expect, step.expect or self.unconfirmed
        with self._recorder.span("wait", tool=self._policy.kind) as span:
            span.outcome = await self._policy.wait(self._screen, self._clock, baseline)
        while self._screen.warnings:
            self._recorder.event("warning", span.end_s, text=f"step {number}: {self._screen.warnings.pop()}")
        if not returns_state:
            if looks_by(number, agent.look_rate) == looks_by(number - 1, agent.look_rate):
                return
            await self._think("look")
        await self._observe("look", (reply, action.verb) if self._uses_reply else None)
        for _ in range(agent.second_looks):
            if not self._awaited:
                break
            await self._think("second_look")
            await self._observe("second_look")
        if self._awaited:
            raise StepFailed(
                f"the expected state was not seen in {agent.second_looks + 1} looks (agent.second_looks)",
                f"expected {unmet_note(self._awaited, self._seen)}{partial_note(self._seen)}",
            )

    async def _act_when_possible(self, step: Step, action: Action) -> tuple[object, Reply]:
        """Looks again while a target is missing or its reference has expired. Gives the wait's baseline too."""
        # With no second looks at all, an agent that seldom looks must still be able to find its target.
        looks = max(1, self._plan.settings.agent.second_looks)
        for looks_left in range(looks, -1, -1):
            await self._seen.look_for(action.targets)
            if (refs := references(action, self._seen)) is not None:
                await self._check_step(step)
                await self._think("action", audit=step.expect is None)
                try:
                    return await self._act(step, Aimed(action, refs, self._seen.captured, self._uses_reply))
                except Expired as refusal:
                    if not looks_left:
                        raise
                    if refusal.fresh:
                        await self._take_in(refusal.fresh)
                        continue
            if looks_left:
                await self._think("forced_look")
                await self._observe("forced_look")
        raise StepFailed(f"the target was not found in {looks + 1} looks", missing_target(action, self._seen))

    async def _renewed(self, aimed: Aimed) -> Aimed:
        """If one of our own probes voided the agent's references, that is not the driver's cost to bear."""
        for _ in range(_RENEWALS):
            if not self._needs_references(aimed.action):
                break
            tool = self._plan.driver.tool("observe")
            with self._recorder.span("other", purpose="renew_references", tool=tool), suppress(Refused):
                await self._screen.tree()
        if (newer := self._screen.replacement) and (refs := references(aimed.action, newer, alone=False)) is not None:
            return aimed._replace(refs=refs, captured=newer.captured)
        return aimed

    def _needs_references(self, action: Action) -> bool:
        """Only a whole read shows that a target has really gone, as the agent would have found too."""
        if self._screen.voided:
            return bool(action.targets or self._seen.captured)
        newer = self._screen.replacement
        return bool(newer and references(action, newer, alone=False) is None and not newer.whole)

    async def _check_step(self, step: Step) -> None:
        number, now_s = self._recorder.step, self._recorder.now_s()
        if references(step.action, self._seen_before_act, alone=False) is None:
            self._recorder.event("new_target", now_s)
        up_to_date = number == 1 or self._seen is not self._seen_before_act
        if step.expect and up_to_date and await self._seen.shows(step.expect):
            text = (
                f"step {number}'s expect already holds before the step, so none of its looks can be stale; "
                "expect something that the step changes"
            )
            self._recorder.event("warning", now_s, text=text)

    async def _think(self, purpose: str, audit: bool = False) -> None:
        """Starts where the last span ended: reading a result is part of thinking about it.

        With `audit`, a result that the agent skipped is checked behind its back, as the next action may undo it.
        """
        self._check_time()
        if self._turns == self._budget.budget_turns:
            raise OverBudget(f"timed out: over the budget of {counted(self._turns, 'model call')} (task.budget_turns)")
        self._turns += 1
        recorder = self._recorder
        start_s = recorder.last_end_s
        with recorder.span("model", start_s, "scripted", purpose=purpose, model=self._plan.billing.model_id) as span:
            span.tokens = self._meter.call(start_s)
            if audit and self.unconfirmed:
                await self._confirm(await self._screen.tree())
            if self._timeline:
                await self._timeline.watch(start_s + self._think_s, purpose in ("action", "answer"))
            left_s = start_s + self._think_s - recorder.now_s()
            await self._clock.sleep(left_s)
        if self._timeline and -left_s > max(_NOTABLE_S, 0.1 * self._think_s):
            text = (
                "watching the app under until took longer than the think time, so agent time is too high; raise --think"
            )
            recorder.event("warning", recorder.now_s(), text=text)

    async def _act(self, step: Step, aimed: Aimed) -> tuple[object, Reply]:
        recorder, baseline = self._recorder, None
        if self._policy.has_baseline:
            with recorder.span("wait", purpose="baseline", tool=self._policy.kind):
                baseline = await self._policy.baseline(self._screen)
        aimed = await self._renewed(aimed)
        self._screen.expect = step.expect
        calls = self._plan.driver.calls_for(aimed, step.answer)
        self.calls += calls
        if self._timeline:
            self._timeline.begin_step(recorder.step)
        with recorder.span("act", tool=self._plan.driver.tool(aimed.action.verb)) as span:
            try:
                reply = await act(self._session, calls)
            except Refused as refusal:
                recorder.stop(span)
                span.outcome = "expired" if isinstance(refusal, Expired) else "refused"
                fresh = refusal.fresh if isinstance(refusal, Expired) else None
                span.returned = self._receive(fresh or Observation(str(refusal)))
                raise
            recorder.stop(span)
            span.outcome = "done"
            if not self._plan.settings.driver.returns_state:
                span.returned = self._receive(reply)
        if own := reply.read_own_wait():
            recorder.event("own_wait", span.end_s, **own._asdict())
            self.own_waits.update(filter(None, [own.outcome]))
        if not self._uses_reply and self._plan.driver.file.reads_void_references:
            self._screen.newer_tree = reply.read_fresh() or self._screen.newer_tree
        self._seen_before_act = self._seen
        return baseline, reply

    async def _observe(self, purpose: str, acted: tuple[Reply, str] | None = None) -> None:
        """`acted` is a reply that may hold the state, and its verb. Such a look takes only the time to fetch it."""
        with self._recorder.span("observe", purpose=purpose, tool=self._plan.driver.tool("observe")) as span:
            fresh = acted[0].read_fresh() if acted else None
            if acted and fresh:
                span.tool = self._plan.driver.tool(acted[1])
            seen = await self._session.observe(fresh)
            self._recorder.stop(span)
            span.returned = self._receive(seen)
            await self._take_in(seen)
            self._awaited = self._awaited and self.unconfirmed
            span.outcome = "stale" if self._awaited else "fresh"

    async def _take_in(self, observation: Observation) -> None:
        self._seen = observation
        self._screen.looked()
        await self._confirm(observation)

    async def _confirm(self, observation: Observation) -> None:
        if self.unconfirmed and await observation.shows(self.unconfirmed):
            self.unconfirmed = None

    def _receive(self, observation: Observation) -> Returned:
        size, billing = observation.size(self._plan.settings.agent.client), self._plan.billing
        self._meter.receive(size)
        if size.images and billing.image_warning and not self._warned_of_images:
            self._warned_of_images = True
            self._recorder.event("warning", self._recorder.now_s(), text=billing.image_warning)
        return size
