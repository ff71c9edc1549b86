"""Every input of one variant. `tools/schema_descriptions.yaml` says what each means."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, PlainValidator, model_validator

from costmodel._inputs.arrays import Floats, Numbers
from costmodel._inputs.limits import ACTIONS
from costmodel._inputs.model import AnyCase, Model, plain_key
from costmodel._inputs.quantities import Interval, Quantity, Seconds, Share, Whole
from costmodel._scenario.distributions import (
    Varying,
    VaryingAmount,
    VaryingPositive,
    VaryingSeconds,
    VaryingShare,
    VaryingTokens,
    typical,
    varying,
)
from costmodel._scenario.model_inputs import CONTEXT_KEYS, ModelInputs
from costmodel._waits.base import Policy
from costmodel._waits.none import NoWait
from costmodel._waits.policies import AnyPolicy, page_signals

_ACTIONS = Quantity("give a number of actions, 0 or more", {"k": "1000"}, most=ACTIONS.most, grouped=True)
_BATCH = Quantity("give the actions in a batch, 1 or more", least=1, most=ACTIONS.most)
_RETRY = Quantity("give a share from 0 to 0.95, such as 0.2 or 20%", {"%": "0.01"}, most=0.95)
SecondLooks = Annotated[int, PlainValidator(Quantity("give a whole number, 0 or more", most=1000, whole=True))]
SECOND_LOOKS = 10
DEFAULT_BUDGETS = {"budget_s": 360, "budget_turns": 45}
"""Of a replay. A scenario has none unless it gives them."""


def screenshot_size(value: object) -> tuple[int, int] | Literal[False]:
    if value is False or plain_key(value) in ("false", "no", "none", "off"):
        return False
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    match = re.fullmatch(r"([1-9]\d{0,4})\s*[xX×]\s*([1-9]\d{0,4})", text.strip())
    if not match:
        raise ValueError("give the width and height in pixels, such as 1280x800, or false")
    return int(match[1]), int(match[2])


Screenshot = Annotated[tuple[int, int] | Literal[False], PlainValidator(screenshot_size)]


class Recorded(Model):
    """One reaction, as an `until` run saw it."""

    ready_s: Seconds | None = None
    readable_s: Seconds | None = None
    changes_s: tuple[Seconds, ...] = ()
    repaints: tuple[tuple[Seconds, Share], ...] = ()
    window_s: Seconds | None = None
    churn_from_s: Seconds | None = None
    churn_every_s: Interval = 1
    churn_share: Share = 0
    busy_s: dict[str, tuple[tuple[FiniteFloat, FiniteFloat], ...]] = Field(default_factory=dict)


class AppInputs(Model):
    """The reaction to an action. Times count from the end of the act, before the driver's own wait."""

    reacts: bool = True
    ready_s: VaryingSeconds = 0
    first_change_s: VaryingSeconds | None = None
    opens_window: bool = False
    changed_share: VaryingShare = 1
    churn_every_s: Interval | None = None
    churn_share: Share = 0
    stretch: VaryingPositive = 1


class StepInputs(AppInputs):
    """What differs for one action from `app` and `driver`."""

    label: str | None = None
    recorded: tuple[Recorded, ...] = ()
    needs_look: bool = False
    think_s: VaryingSeconds | None = None
    act_s: VaryingSeconds | None = None
    observe_s: VaryingSeconds | None = None
    observation_tokens: VaryingTokens | None = None
    ack_tokens: VaryingTokens | None = None
    screenshot: Screenshot | None = None

    @model_validator(mode="after")
    def _has_one_reaction(self) -> Self:
        if self.recorded and (clash := sorted(self.model_fields_set & AppInputs.model_fields.keys() - {"stretch"})):
            raise ValueError(
                f"{clash[0]} cannot change a recorded reaction; set this step's ready_s too, to replace it"
            )
        return self


class TaskInputs(Model):
    actions: Annotated[Varying, varying(_ACTIONS)] | None = None
    steps: tuple[StepInputs, ...] = ()
    success_rate: VaryingShare = 1
    budget_s: VaryingSeconds | None = None
    budget_turns: Whole | None = None
    other_s: VaryingSeconds = 0
    measured_episodes: Whole | None = None

    @model_validator(mode="after")
    def _has_actions(self) -> Self:
        if self.actions is None and not self.steps:
            raise ValueError("give actions, or a list of steps")
        return self

    @property
    def typical_actions(self) -> float:
        return len(self.steps) if self.actions is None else typical(self.actions)


CursorStyle = Literal[
    "signature_arc", "comet_swoop", "spring_settle", "adaptive", "magnetic", "classic", "fixed", "reduced"
]


class Cursor(Model):
    style: Annotated[CursorStyle, AnyCase] = "signature_arc"
    distance_pt: VaryingAmount
    target_pt: VaryingPositive = 24


class ProbeInputs(Model):
    """What a wait pays for each kind of look."""

    change_s: VaryingSeconds = 0
    tree_s: VaryingSeconds = 0
    frame_s: VaryingSeconds = 0
    windows_s: VaryingSeconds = 0
    script_s: VaryingSeconds = 0


class DriverInputs(Model):
    startup_s: VaryingSeconds = 0
    act_s: VaryingSeconds = 0
    observe_s: VaryingSeconds = 0
    first_read_s: Seconds = 0
    returns_state: bool = True
    observation_tokens: VaryingTokens = 0
    first_observation_tokens: VaryingTokens | None = None
    ack_tokens: VaryingTokens = 0
    screenshot: Screenshot = False
    first_screenshot: bool = True
    own_wait: AnyPolicy | None = None
    refuses_stale: bool = False
    cursor: Cursor | None = None
    probes: ProbeInputs = ProbeInputs.model_construct()


class AgentInputs(Model):
    look_rate: VaryingShare = 1
    second_looks: SecondLooks = SECOND_LOOKS
    batch_size: Annotated[Varying, varying(_BATCH)] = 1
    sleep_s: VaryingSeconds = 0
    second_look_sleep_s: VaryingSeconds = 0
    notice_rate: VaryingShare = 1
    repeat_rate: VaryingShare = 0
    retry_rate: Annotated[Varying, varying(_RETRY)] = 0


class Inputs(Model):
    task: TaskInputs
    model: ModelInputs
    app: AppInputs = AppInputs.model_construct()
    driver: DriverInputs = DriverInputs.model_construct()
    agent: AgentInputs = AgentInputs.model_construct()
    wait: AnyPolicy = NoWait.model_construct()

    @model_validator(mode="after")
    def _has_one_latency(self) -> Self:
        model = self.model
        if model.latency_s is None:
            by_tokens = model.tokens_per_s is not None or not model.model_fields_set.isdisjoint(CONTEXT_KEYS)
            is_clear = model.first_token_s is not None and by_tokens
        else:
            is_clear = model.first_token_s is None and model.tokens_per_s is None
        if not is_clear:
            raise ValueError("give either model.latency_s, or both model.first_token_s and model.tokens_per_s")
        return self

    @property
    def has_reactions(self) -> bool:
        """Whether it says anything of how long the app takes, without which no wait can be judged."""
        return any(step.recorded or (step.reacts and step.ready_s != 0) for step in self.steps())

    def lacks_signal_of(self, policy: Policy | type[Policy]) -> bool:
        """Whether it watches the page, and some step has no recording of what it would see there."""
        recorded = [{name for each in step.recorded for name in each.busy_s} for step in self.task.steps] or [set()]
        return any(signal.name not in names for signal in page_signals([policy]) for names in recorded)

    def never_looks(self) -> bool:
        """Whether the agent takes every action without seeing what came of any."""
        actions, steps = self.task.typical_actions, self.task.steps
        if self.driver.returns_state or not actions or any(step.needs_look for step in steps):
            return False
        return not looks_by(np.ceil(actions / typical(self.agent.batch_size)), typical(self.agent.look_rate))

    def steps(self) -> list[StepInputs]:
        """The task's steps, each filled in from `app` and `driver`. They repeat if there are more actions."""
        shared: dict[str, Any] = dict(self.app) | {
            key: getattr(self.driver, key) for key in StepInputs.model_fields if key in DriverInputs.model_fields
        }
        return [
            step.model_copy(
                update={
                    key: value
                    for key, value in shared.items()
                    if key not in step.model_fields_set or getattr(step, key) is None
                }
            )
            for step in self.task.steps or [StepInputs.model_construct()]
        ]


def looks_by(actions: Numbers, look_rate: Numbers) -> Floats:
    """How many separate looks an agent has taken after that many actions."""
    # 0.29 × 100 is a little under 29 in binary.
    return np.floor(actions * look_rate + 1e-9)
