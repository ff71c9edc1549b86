"""The inputs that have a box, in their groups, and the waits that the menus offer."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from costmodel._inputs.model import Model
from costmodel._scenario.inputs import Inputs
from costmodel._waits.base import Policy
from costmodel._waits.policies import POLICIES, parse_policy


def wait_name(policy: Policy) -> str:
    """That of a preset, if one is the same and says more than a number of seconds."""
    presets = [name for name in policy.presets if parse_policy(name) == policy and policy.blind_s is None]
    return presets[0] if presets else policy.briefly()


USUAL_WAITS = tuple(wait_name(policy.usual()) for policy in POLICIES.values())
"""One of each kind."""
WAITS = tuple(
    sorted({*USUAL_WAITS, "fixed:0.5", "fixed:2"}, key=lambda w: ([*POLICIES].index(parse_policy(w).kind), w))
)
YES_NO = {"true": "yes", "false": "no"}
_MODELS = ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5", "gpt-6-astra", "gemini-3-flash-preview")
_PRICES = tuple(f"model.prices.{bucket}" for bucket in ("input", "output", "cache_read", "cache_write"))


class Control(NamedTuple):
    key: str
    about: str = ""
    slider: tuple[float, float] | None = None
    """The top of its range, and its step."""
    choices: Mapping[str, str] = {}


def each_of(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


GROUPS = {
    "Task and model": (
        Control("model.latency_s", "How long one model call takes.", (20, 0.1)),
        Control("task.actions", "How many actions the task needs.", (100, 1)),
        Control("agent.look_rate", "How often the agent looks, where a look is a separate call.", (1, 0.05)),
        Control("model.name", "Sets the prices and cache rules, and not the latency.", choices=each_of(_MODELS)),
        Control("model.output_tokens", "What the model writes in one call."),
    ),
    "Prices": tuple(
        Control(key, "Input and output together replace the listed prices, and stand in for an unlisted model's.")
        for key in _PRICES
    ),
    "Latency by tokens": (
        Control("model.first_token_s", "The fixed part of a call. With the output speed, it replaces the latency."),
        Control("model.tokens_per_s", "How fast the model writes."),
        Control("model.input_tokens_per_s", "How fast the model reads what is not in its cache."),
        Control("model.input_slowdown_s", "Added to 1,000 uncached tokens by each 1,000 tokens of context."),
        Control("model.output_slowdown_s", "Added to 1,000 output tokens by each 1,000 tokens of context."),
    ),
    "Driver and screenshots": (
        Control("driver.act_s", "How long the driver takes over one action."),
        Control("driver.returns_state", "Whether an action's result holds the new state.", choices=YES_NO),
        Control("driver.observation_tokens", "The text of one look."),
        Control(
            "driver.screenshot",
            "The image that each look adds to its text.",
            choices={"false": "none"} | each_of(("1024x768", "1280x800", "1920x1080")),
        ),
    ),
    "Cache": (
        Control("model.cache.enabled", "Whether earlier context is read from the cache.", choices=YES_NO),
        Control("model.prefix_tokens", "The system prompt and tool definitions."),
        Control("model.cache.keep_screenshots", "How many screenshots survive a pruning."),
        Control("model.cache.prune_every", "How often old screenshots are dropped."),
    ),
    "App and wait": (
        Control("app.ready_s", "How long after an action the app is ready, as in 0.8 or 800ms.", (5, 0.05)),
        Control("wait", "What is done between an action and the look after it.", choices=each_of(WAITS)),
        Control("driver.own_wait", "What the driver does itself, before that.", choices=each_of(WAITS)),
    ),
}
CONTROLS = {control.key: control for group in GROUPS.values() for control in group}


def _keys(model: type[Model], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        inner = field.annotation
        if isinstance(inner, type) and issubclass(inner, Model) and not issubclass(inner, Policy):
            yield from _keys(inner, f"{prefix}{name}.")
        elif name not in ("steps", "tiers"):
            yield prefix + name


INPUT_KEYS = tuple(_keys(Inputs))
"""Every input but the lists."""


def keys_named(messages: Iterable[str]) -> list[str]:
    named = re.findall(r"\b(?:task|model|app|driver|agent)(?:\.\w+)+", "\n".join(messages))
    keys = (key for each in named for key in (_PRICES if each == "model.prices" else [each]))
    return list(dict.fromkeys(key for key in keys if key in INPUT_KEYS or re.match(r"task\.steps\.\d+\.", key)))
