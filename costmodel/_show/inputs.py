"""The table of a result's inputs, and plain names and units for their keys."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from costmodel._show.document import Block, Column, Table, where_any
from costmodel._waits.policies import parse_policy

_LABELS = {
    "task.actions": "Actions in a task",
    "task.success_rate": "Success rate",
    "task.budget_s": "Time budget",
    "task.budget_turns": "Budget of model calls",
    "task.measured_episodes": "Episodes behind the calibration",
    "task.other_s": "Other time in a task",
    "model.name": "Model",
    "model.date": "Date of the prices",
    "model.latency_s": "Model latency",
    "model.first_token_s": "Time to first token",
    "model.tokens_per_s": "Output speed",
    "model.input_tokens_per_s": "Speed of reading uncached input",
    "model.input_slowdown_s": "Slowdown of input with context",
    "model.output_slowdown_s": "Slowdown of output with context",
    "model.output_tokens": "Output of a call",
    "model.reasoning_tokens": "Reasoning in a call",
    "model.prefix_tokens": "Prompt prefix",
    "model.prefix_cached": "Prefix already cached",
    "model.image_rule": "Rule for image tokens",
    "model.bytes_per_token": "Bytes of text in a token",
    "model.prices.input": "Input price",
    "model.prices.output": "Output price",
    "model.prices.cache_read": "Cache read price",
    "model.prices.cache_write": "Cache write price",
    "model.prices.cache_write_1h": "Cache write price, 1 h",
    "model.prices.tiers": "Long-prompt prices",
    "model.cache.enabled": "Cache on",
    "model.cache.min_tokens": "Shortest cached prompt",
    "model.cache.keep_screenshots": "Screenshots kept",
    "model.cache.prune_every": "Model calls between prunings",
    "app.reacts": "App reacts",
    "app.ready_s": "App ready after",
    "app.first_change_s": "App first changes after",
    "app.opens_window": "App opens a window",
    "app.changed_share": "Share of the screen that changes",
    "app.churn_every_s": "Background change every",
    "app.stretch": "How many times slower the app is",
    "app.churn_share": "Share of the screen that churns",
    "driver.act_s": "Time to act",
    "driver.first_read_s": "Extra time for a first look",
    "driver.startup_s": "Time to start the driver",
    "driver.observe_s": "Time to observe",
    "driver.returns_state": "Action returns the state",
    "driver.observation_tokens": "Size of an observation",
    "driver.first_observation_tokens": "Size of the first observation",
    "driver.ack_tokens": "Size of an acknowledgement",
    "driver.screenshot": "Screenshot",
    "driver.own_wait": "Driver's own wait",
    "driver.refuses_stale": "Driver refuses stale actions",
    "driver.tools_in_prefix": "Tool definitions in the prefix",
    "driver.probes.change_s": "Time to check for a change",
    "driver.probes.tree_s": "Time to check the tree",
    "driver.probes.frame_s": "Time to check the pixels",
    "driver.probes.windows_s": "Time to check the windows",
    "driver.probes.script_s": "Time to ask the page",
    "agent.look_rate": "Look rate",
    "agent.second_looks": "Most second looks",
    "agent.batch_size": "Actions in a batch",
    "agent.sleep_s": "Sleep after an action",
    "agent.second_look_sleep_s": "Sleep before a second look",
    "agent.notice_rate": "Rate of noticing a stale look",
    "agent.repeat_rate": "Rate of repeating an action",
    "agent.retry_rate": "Rate of wrong actions",
    "think_s": "Think time",
    "wait.seconds": "Fixed wait",
    "wait.every_s": "Wait polls every",
    "wait.cap_s": "Longest wait",
    "wait.quiet_s": "Quiet that ends a wait",
    "wait.reaction_s": "Wait for a first change",
}
_OF_A_DISTRIBUTION = {"median": "median", "p95": "95th percentile"}
_SHARE = "share of 1"
_UNITS = {"tokens_per_s": "tokens a second", "_s": "s", ".seconds": "s", "_tokens": "tokens", "_pt": "pt"}


class InputRow(Struct):
    """One input of one variant, and where its value came from."""

    variant: str
    key: str
    value: object
    basis: str | None
    source: str | None = None


def input_label(key: str) -> str:
    variant, colon, name = key.rpartition(":")
    if colon:
        return f"{input_label(name)} of {variant}"
    head, _, last = key.rpartition(".")
    if last in _OF_A_DISTRIBUTION:
        return f"{input_label(head)} ({_OF_A_DISTRIBUTION[last]})"
    if step := re.fullmatch(r"task\.steps\.(\d+)\.(.+)", key):
        label = next(filter(None, (_LABELS.get(f"{part}.{step[2]}") for part in ("app", "driver"))), None)
        label = label or input_label(step[2])
        return f"Step {step[1]}: {label[0].lower()}{label[1:]}"
    words = re.sub(r"_(s|pt)$|^(model|driver)\.(?=cache|cursor)", "", key)
    return _LABELS.get(key) or re.sub(r"[._]", " ", words).capitalize()


def input_unit(key: str) -> str:
    """The unit of an input. Empty for what is not a quantity, and for a count that the label names."""
    key = re.sub(r"^.*:|\.(median|p95)$", "", key)
    if re.fullmatch(r"model\.prices\.(input|output|cache_\w+)", key):
        return "USD a million tokens"
    if key.endswith(("_rate", "_share")):
        return _SHARE
    return next((unit for ending, unit in _UNITS.items() if key.endswith(ending)), "")


def with_unit(key: str, value: str) -> str:
    unit = input_unit(key)
    return value if unit in ("", _SHARE) else f"{value} {unit}"


def input_tables(inputs: Sequence[InputRow], plain: bool = False) -> list[Block]:
    """The inputs, with those that variants share on one line. `plain` gives names and units in place of keys."""
    names = list(dict.fromkeys(row.variant for row in inputs))
    shared: dict[tuple[str, ...], list[str]] = {}
    for row in inputs:
        key, value = row.key, _written(row.value)
        if plain:
            key, value = _plainly(key, value)
        line = (key, value, row.basis or "not stated", row.source or "")
        shared.setdefault(line, []).append(row.variant)
    rows = [
        dict(zip(("key", "value", "basis", "source"), line, strict=True))
        | {"variants": "all" if users == names else ", ".join(users)}
        for line, users in shared.items()
    ]
    rows.sort(key=lambda row: row["variants"] != "all")
    columns = [Column("Input", "key"), Column("Value", "value"), Column("Basis", "basis")]
    columns += [Column("Variants", "variants")] if len(names) > 1 else []
    return [Table([*columns, *where_any([Column("Source", "source")], rows)], rows, "Inputs")]


def _plainly(key: str, value: str) -> tuple[str, str]:
    return input_label(key), with_unit(key, {"true": "yes", "false": "no"}.get(value, value))


def _written(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_written(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        plain = len(value) <= 4 and not any(isinstance(item, dict) for item in value)
        return f"[{', '.join(map(_written, value))}]" if plain else f"({len(value)} listed)"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,.10g}" if isinstance(value, int | float) else str(value)


class SetUp(Protocol):
    task: str | None
    driver: str | None
    driver_version: str | None
    policy: str | None


def set_up_rows(variant: str, of: SetUp) -> list[InputRow]:
    """What a run was of, for a page that is read without its command line."""
    given = {
        "Task": of.task,
        "Driver": of.driver and f"{of.driver} ({of.driver_version or 'version unknown'})",
        "Wait": of.policy and parse_policy(of.policy).describe(),
    }
    return [InputRow(variant, label, value, "setting") for label, value in given.items() if value]


def setting_rows(variant: str, settings: Mapping[str, object]) -> list[InputRow]:
    def basis(key: str) -> str:
        return "scripted" if key == "think_s" else "assumed" if key.startswith("model.") else "setting"

    return [InputRow(variant, key, value, basis(key)) for key, value in settings.items() if value is not None]
