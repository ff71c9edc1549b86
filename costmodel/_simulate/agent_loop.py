"""The agent's loop, for a block of episodes at once. `on` always marks the episodes that take part."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from costmodel._inputs.arrays import Flags, Floats, Numbers
from costmodel._models.context import Context
from costmodel._models.latency import work_in
from costmodel._scenario.distributions import Varying, typical
from costmodel._scenario.inputs import CursorStyle, Inputs, StepInputs, looks_by
from costmodel._scenario.model_inputs import Billing
from costmodel._simulate.draws import Draws, draw_reaction
from costmodel._simulate.ledger import Ledger, subset
from costmodel._trace.episodes import Totals
from costmodel._waits.base import OUTCOMES
from costmodel._waits.reaction import TIE_S, ProbeTimes

# When cua-driver's animated cursor (0.34 and later) reaches its target, which is when the click fires.

_ARRIVED_PT = 1.0
_FITTS_SCALE = {"signature_arc": 1.1, "comet_swoop": 1.15, "spring_settle": 1.35}
_PHASE = np.linspace(0, 1, 2001)
_MINIMUM_JERK = _PHASE**3 * (10 - 15 * _PHASE + 6 * _PHASE**2)


def arrival_s(style: CursorStyle, distance_pt: Numbers, target_pt: Numbers) -> Numbers:
    """When the cursor reaches its target.

    Paths are taken as straight, and eased styles as minimum-jerk moves with no overshoot.
    """
    moves = distance_pt > _ARRIVED_PT
    distance_pt = np.maximum(distance_pt, _ARRIVED_PT)
    if style == "magnetic":
        return np.where(moves, _magnetic_s(distance_pt), 0)
    if style == "classic":
        return np.where(moves, _classic_s(distance_pt), 0)
    phase = np.interp(1 - _ARRIVED_PT / distance_pt, _MINIMUM_JERK, _PHASE)
    return np.where(moves, _animation_ms(style, distance_pt, target_pt) / 1000 * phase, 0)


def _animation_ms(style: CursorStyle, distance_pt: Numbers, target_pt: Numbers) -> Numbers:
    bits: Floats = np.log2(distance_pt / target_pt + 1)
    if style in _FITTS_SCALE:
        return np.clip(150 + 120 * bits, 300, 1000) * _FITTS_SCALE[style]
    if style == "adaptive":
        plain = np.clip(50 + 150 * bits, 180, 1400)
        sweep = np.clip(350 + 0.35 * distance_pt, 450, 1100)
        return np.where(target_pt < 16, 1.2 * plain, np.where(distance_pt > 900, sweep, plain))
    return {"fixed": 1430, "reduced": 120}[style]


def _magnetic_s(distance_pt: Numbers) -> Numbers:
    """Speeds up, cruises, and brakes to the edge of the magnet. The snap is taken at its entry speed."""
    acceleration, top_speed, entry_speed, radius_pt = 7000, 1500, 300, 40
    approach_pt = np.maximum(distance_pt - radius_pt, entry_speed**2 / (2 * acceleration))
    peak = np.minimum(top_speed, np.sqrt(acceleration * approach_pt + entry_speed**2 / 2))
    ramps_pt = (2 * peak**2 - entry_speed**2) / (2 * acceleration)
    snap_s: Floats = np.maximum(distance_pt - approach_pt - _ARRIVED_PT, 0) / entry_speed
    approach_s: Floats = (2 * peak - entry_speed) / acceleration + (approach_pt - ramps_pt) / peak
    return approach_s + snap_s


def _classic_s(distance_pt: Numbers) -> Numbers:
    """The time of the classic glide.

    A lower bound: the real path curves. Speed is taken as linear in distance on each half.
    """
    start, peak, end = 300, 900, 200
    return distance_pt / 2 * (math.log(peak / start) / (peak - start) + math.log(peak / end) / (peak - end))


Key = tuple[object, ...]
_NARROW_BELOW = 0.2
"""Once a smaller share of the episodes is still looking, the work on the rest costs more than setting them aside."""
_NARROW_FROM = 1500
"""Among fewer episodes than this, setting any aside costs more than it saves."""


class _View(NamedTuple):
    """What a look at one state of the app takes and returns."""

    observe_s: Varying
    text_tokens: Varying
    image_tokens: float


class AgentLoop:
    per_episode = True

    def __init__(self, inputs: Inputs, billing: Billing, draws: Draws, watched: int | None = None) -> None:
        self._inputs, self._billing, self._draws = inputs, billing, draws
        self.ledger = Ledger(draws.episodes, billing.rates, watched)
        model, agent, driver = inputs.model, inputs.agent, inputs.driver
        prefix_tokens = draws.value(model.prefix_tokens, "prefix")
        self._context = Context(draws.episodes, billing.caching, prefix_tokens, model.prefix_cached)
        self._context_s = model.context_s()

        # These describe an agent or a machine, so each episode draws them once.
        self._look_rate = draws.value(agent.look_rate, "look rate")
        self._notice_rate = draws.value(agent.notice_rate, "notice rate")
        self._repeat_rate = draws.value(agent.repeat_rate, "repeat rate")
        self._retry_rate = draws.value(agent.retry_rate, "retry rate")
        self._miss_rate = draws.value(model.cache.miss_rate, "miss rate")
        self._budget_s = None if inputs.task.budget_s is None else draws.value(inputs.task.budget_s, "budget")
        self._probes = {name: draws.value(value, "probe", name) for name, value in driver.probes}

        self._latency_s: Varying | None = None
        """The current step's own, if it has one."""
        self._alive = np.ones(draws.episodes, dtype=bool)
        self._has_looked = self._alive.copy()
        self._misled = ~self._alive
        """The last look was stale, and the agent took it for the result."""
        self._ready_at_s = np.zeros(draws.episodes)
        self._readable_at_s: Numbers | None = None
        """For a step whose reaction was recorded."""
        self._first_read_s = 0.0
        self._batches = np.zeros(draws.episodes)
        first_tokens = driver.first_observation_tokens
        self._view = _View(
            driver.observe_s,
            driver.observation_tokens if first_tokens is None else first_tokens,
            self._image_tokens(driver.first_screenshot and driver.screenshot),
        )
        self._old_view = self._view

    def run(self) -> Totals:
        task, draws, steps = self._inputs.task, self._draws, self._inputs.steps()
        mean_actions = len(steps) if task.actions is None else draws.value(task.actions, "actions")
        actions = np.floor(mean_actions) + draws.happens(mean_actions % 1, "one more action")
        batch_size = draws.value(self._inputs.agent.batch_size, "batch size")
        if startup_s := self._inputs.driver.startup_s:
            self.ledger.spend("act", draws.value(startup_s, "startup"), True, "bookkeeping")
        self._receive(self._view, self._alive, ("first",))
        for done in range(int(np.max(actions))):
            on = self._alive & (done < actions)
            if not on.any():
                break
            self.ledger.step = done + 1
            # Each action belongs to the batch in which it starts, so a size of 2.5 gives batches of 3 and 2.
            before, this, after = (np.floor((done + offset) / batch_size + TIE_S) for offset in (-1, 0, 1))
            step, following = steps[done % len(steps)], steps[(done + 1) % len(steps)]
            # A target that is not there yet cannot be part of the batch before it.
            closes_batch = (after > this) | (done + 1 == actions) | following.needs_look
            self._step(step, on, (this > before) | step.needs_look, closes_batch, done)
        if self.ledger.spans:
            self.ledger.step = self.ledger.spans[-1].step + 1
        answered = self._think(self._alive, "answer", ())
        self.ledger.count("blind_actions", answered & self._misled)
        if task.other_s:
            self.ledger.spend("other", draws.value(task.other_s, "other"), True)
        succeeded = answered & draws.happens_evenly(draws.value(task.success_rate, "success rate"), "success")
        if self._budget_s is not None:
            succeeded &= self.ledger.now_s <= self._budget_s
        return self.ledger.close(~succeeded)

    def _step(self, step: StepInputs, on: Flags, opens_batch: Flags, closes_batch: Flags, number: int) -> None:
        key: Key = (number,)
        self._latency_s = step.think_s
        if step.needs_look:
            self._look_for_target(on & ~self._has_looked, number)
        wrong = on & opens_batch
        for attempt in count():
            wrong = wrong & self._draws.happens(self._retry_rate, "retry", number, attempt)
            if not wrong.any():
                break
            wrong = self._think(wrong, "action", ("retry", number, attempt))
            self._act_again(step, wrong, ("retry", number, attempt))

        self._think(on & opens_batch, "action", key)
        self._meet_missed_change(on & self._alive, key)
        on = on & self._alive
        ends = on & closes_batch
        self._old_view = self._view._replace(observe_s=self._inputs.driver.observe_s)
        self._view = _View(step.observe_s or 0, step.observation_tokens or 0, self._image_tokens(step.screenshot))
        np.copyto(self._ready_at_s, self._act_and_wait(step, on, ends, key), where=on)
        self._has_looked &= ~on
        if not ends.any():
            return
        self._sleep(self._inputs.agent.sleep_s, ends, ("after action", number))
        if not self._inputs.driver.returns_state:
            self._batches += ends
            due = looks_by(self._batches, self._look_rate) > looks_by(self._batches - 1, self._look_rate)
            ends = self._think(ends & due, "look", key)
        stale = self._observe(ends, "look", key)
        if stale.any():
            self._misled = stale & ~self._draws.happens(self._notice_rate, "notice", number)
            self._look_until_fresh(step, stale & ~self._misled, number, 0)

    def _look_for_target(self, missing: Flags, number: int) -> None:
        for attempt in range(max(1, self._inputs.agent.second_looks)):
            missing = self._think(missing, "forced_look", (number, attempt))
            self.ledger.count("forced_looks", missing)
            missing = self._observe(missing, "forced_look", (number, attempt))
            if not missing.any():
                return
        self._alive &= ~missing

    def _look_until_fresh(self, step: StepInputs, stale: Flags, number: int, looks_taken: int) -> None:
        for attempt in range(looks_taken, self._inputs.agent.second_looks):
            if not stale.any():
                return
            few_left = len(stale) >= _NARROW_FROM and np.count_nonzero(stale) < _NARROW_BELOW * len(stale)
            if few_left and not self.ledger.is_watching:
                with subset(self, np.flatnonzero(stale)) as few:
                    few._look_until_fresh(step, stale[stale], number, attempt)
                return
            key = (number, attempt)
            repeats = stale & self._draws.happens(self._repeat_rate, "repeat", *key)
            looks = self._think(stale & ~repeats, "second_look", key)
            self._sleep(self._inputs.agent.second_look_sleep_s, looks, ("second look", *key))
            stale = self._observe(looks, "second_look", key)
            if repeats.any():
                repeats = self._think(repeats, "action", ("repeat", *key))
                stale = stale | self._act_again(step, repeats, ("repeat", *key))
        self._alive &= ~stale

    def _act_again(self, step: StepInputs, on: Flags, key: Key) -> Flags:
        """An action that brings the task no further, and the look after it. Gives who saw a stale screen."""
        self.ledger.count("repeated_actions", on)
        self._act_and_wait(step, on, on, key)
        if not self._inputs.driver.returns_state:
            on = self._think(on, "look", key)
        return self._observe(on, "look", key)

    def _meet_missed_change(self, on: Flags, key: Key) -> None:
        misled = on & self._misled
        if not misled.any():
            return
        self._misled = self._misled & ~on
        refused = misled & self._inputs.driver.refuses_stale & (self._ready_at_s <= self.ledger.now_s)
        self.ledger.count("blind_actions", misled & ~refused)
        self.ledger.count("refusals", refused)
        # The refusal carries the fresh state, on which the agent decides again.
        self._observe(refused, "refusal", key)
        self._think(refused, "action", ("refused", *key))

    def _think(self, on: Flags, purpose: str, key: Key) -> Flags:
        """A model call. Gives the episodes that made it: the rest had spent their budget, and have failed."""
        ledger, draws, model = self.ledger, self._draws, self._inputs.model
        if self._budget_s is not None:
            self._alive &= ~on | (ledger.now_s < self._budget_s)
        if self._inputs.task.budget_turns is not None:
            self._alive &= ~on | (ledger.calls < self._inputs.task.budget_turns)
        on = on & self._alive
        if not on.any():
            return on
        key = (purpose, *key)
        output = draws.value(model.output_tokens, "output", *key)
        if model.reasoning_tokens:
            output = output + draws.value(model.reasoning_tokens, "reasoning", *key)
        if self._latency_s is not None:
            latency_s = draws.value(self._latency_s, "latency", *key)
        elif model.latency_s is None:
            speed = draws.value(model.tokens_per_s or np.inf, "speed", *key)
            latency_s = draws.value(model.first_token_s or 0, "latency", *key) + output / speed
        else:
            latency_s = draws.value(model.latency_s, "latency", *key)
        tokens = self._context.call(ledger.now_s, output, on, draws.happens(self._miss_rate, "miss", *key))
        if self._context_s:
            latency_s = latency_s + self._context_s.seconds(work_in(tokens))
        ledger.bill(tokens, ledger.spend("model", latency_s, on, purpose))
        ledger.count("model_calls", on)
        return on

    def _act_and_wait(self, step: StepInputs, on: Flags, waits: Flags, key: Key) -> Numbers:
        """An action, and the wait after it for the episodes in `waits`. Gives the time at which the app is ready."""
        ledger, draws, driver, policy = self.ledger, self._draws, self._inputs.driver, self._inputs.wait
        if policy.has_baseline:
            ledger.spend("wait", policy.baseline_s(ProbeTimes(**self._probes)), waits, "baseline")
        act_s = draws.value(step.act_s or 0, "act", *key)
        if cursor := driver.cursor:
            distance_pt = draws.value(cursor.distance_pt, "distance", *key)
            act_s = act_s + arrival_s(cursor.style, distance_pt, draws.value(cursor.target_pt, "target", *key))
        reaction = draw_reaction(step, draws, act_s, key)
        ready_at_s = ledger.now_s + act_s + reaction.ready_s
        self._readable_at_s = ledger.now_s + act_s + reaction.readable_s if step.recorded else None
        # A wait that reads the tree itself has paid for the first read.
        self._first_read_s = 0.0 if policy.needs_expect or np.all(reaction.ready_s < 0) else driver.first_read_s
        if driver.own_wait:
            own_s = driver.own_wait.predict(reaction, ProbeTimes()).duration_s
            act_s, reaction = act_s + own_s, reaction.later_by(own_s)
        if span := ledger.spend("act", act_s, on):
            span.outcome = "done"
        ledger.count("actions", on)
        if waits.any():
            slower_s = max(0, typical(step.observe_s or 0) - typical(driver.observe_s))
            waited = policy.predict(reaction, ProbeTimes(**self._probes, ready_tree_extra_s=slower_s))
            if span := ledger.spend("wait", waited.duration_s, waits):
                span.outcome = OUTCOMES[ledger.watched(waited.outcome)]
            if not driver.returns_state:
                self._context.add(draws.value(step.ack_tokens or 0, "ack", *key), on=waits)
        return ready_at_s

    def _sleep(self, asked_s: Varying, on: Flags, key: Key) -> None:
        if asked_s:
            sleep_s = self._draws.value(asked_s, "sleep", *key)
            if span := self.ledger.spend("wait", sleep_s, on, "sleep"):
                span.outcome = "elapsed"
            self.ledger.count("slept_s", np.where(on, sleep_s, 0))

    def _observe(self, on: Flags, purpose: str, key: Key) -> Flags:
        """A look, which sees the screen as it is half-way through. Gives the episodes where it was stale."""
        if not on.any():
            return on
        key = (purpose, *key)
        observe_s = self._draws.value(self._old_view.observe_s, "observe", *key)
        stale = on & (self.ledger.now_s + observe_s / 2 + TIE_S < self._ready_at_s)
        if self._view.observe_s != self._old_view.observe_s:
            observe_s = np.where(stale, observe_s, self._draws.value(self._view.observe_s, "observe", *key))
        if self._first_read_s:
            observe_s = observe_s + self._first_read_s * ~stale
        if self._readable_at_s is not None:
            observe_s = np.where(stale, observe_s, np.maximum(observe_s, self._readable_at_s - self.ledger.now_s))
        if span := self.ledger.spend("observe", observe_s, on, purpose):
            span.outcome = "stale" if self.ledger.watched(stale) else "fresh"
        self.ledger.count("stale_looks", stale)
        self._has_looked |= on
        if self._view[1:] == self._old_view[1:] or not stale.any():
            self._receive(self._view, on, key)
        else:
            self._receive(self._view, on & ~stale, key)
            self._receive(self._old_view, stale, key)
        return stale

    def _receive(self, view: _View, on: Flags, key: Key) -> None:
        self._context.add(self._draws.value(view.text_tokens, "observation", *key), view.image_tokens, on)

    def _image_tokens(self, size: tuple[int, int] | bool | None) -> float:
        return self._billing.images.count(*size) if isinstance(size, tuple) else 0
