"""A scenario from replayed episodes, which keeps each step's own times, sizes and reactions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median, mode, quantiles
from typing import Any, NamedTuple

from costmodel._inputs.errors import InputError
from costmodel._scenario.distributions import few_samples
from costmodel._scenario.inputs import DEFAULT_BUDGETS
from costmodel._scenario.layers import Given, nest
from costmodel._trace.details import REPLAY_SETTINGS
from costmodel._trace.records import Episode, Event, Span, Trace, Variant
from costmodel._waits.policies import POLICIES

# Turning the changes that an `until` run noted in one step into that step's reaction.
# A change event has an exact time. A change found by polling lies between two looks; it is moved to the change event
# that explains it, or to the moment of readiness if it could be that, and otherwise to the middle.

_EVENT_LAG_S = 0.03
"""How far a change event's arrival may be from what a look at the same moment would show."""
_CHURN_TICKS = 4
_UNWATCHED_S = 0.25
"""The watch stops a little before the next act, so that no probe delays it."""
_POLLED_BY = {"events": "events", "screenshots": "pixels", "tree": "tree"}


def _bracket(event: Event) -> tuple[float, float]:
    return event.detail["after_s"], event.at_s


class _StepChanges:
    def __init__(self, events: Sequence[Event]) -> None:
        self._changes = [event for event in events if event.name == "change"]
        self._exact_s = sorted(event.at_s for event in self.of("events"))
        self._ready = next((_bracket(event) for event in events if event.name == "ready"), None)
        for signal in ("pixels", "windows"):
            if same := [_bracket(event) for event in self.of(signal) if self._could_be_ready(event)]:
                assert self._ready
                self._ready = max(self._ready[0], same[-1][0]), min(self._ready[1], same[-1][1])
        self.ready_s = self._within(*self._ready) if self._ready else None

    def of(self, signal: str) -> list[Event]:
        return [event for event in self._changes if event.detail["of"] == signal]

    def _could_be_ready(self, event: Event) -> bool:
        after_s, at_s = _bracket(event)
        return self._ready is not None and after_s < self._ready[1] and self._ready[0] < at_s

    def _within(self, after_s: float, at_s: float) -> float:
        explaining = [exact for exact in self._exact_s if after_s - _EVENT_LAG_S < exact <= at_s + _EVENT_LAG_S]
        earlier = [exact for exact in explaining if exact <= at_s]
        return earlier[-1] if earlier else explaining[0] if explaining else (after_s + at_s) / 2

    def time_of(self, event: Event) -> float:
        if "after_s" not in event.detail:
            return event.at_s
        if self.ready_s is not None and self._could_be_ready(event):
            return self.ready_s
        return self._within(*_bracket(event))


def _churn(times_s: list[float], watched_s: float) -> tuple[float, float] | None:
    """The start and period of changes that were still coming when the watch ended."""
    if len(times_s) < _CHURN_TICKS:
        return None
    period_s = median(later - earlier for earlier, later in pairwise(times_s[-9:]))
    if watched_s - times_s[-1] > 2 * period_s + _UNWATCHED_S:
        return None
    first = len(times_s) - 1
    while first and times_s[first] - times_s[first - 1] <= 3 * period_s + _EVENT_LAG_S:
        first -= 1
    return (times_s[first], max(period_s, 0.001)) if len(times_s) - first >= _CHURN_TICKS else None


def _spells(busy: Event, act_end_s: float) -> list[list[float]]:
    """Of those that were over when the act returned, only the last can bear on a wait."""
    spells = [[round(at_s - act_end_s, 3) for at_s in spell] for spell in busy.detail["spells_s"]]
    over = sum(end_s < 0 for _, end_s in spells)
    return [[min(max(start_s, 0.0), end_s), end_s] for start_s, end_s in spells[max(over - 1, 0) :]]


def recorded_reaction(events: Sequence[Event], act_end_s: float, change_signal: str) -> dict[str, Any]:
    """In a scenario's terms. What happened before the act returned is put at 0: no more is known of it."""
    step = _StepChanges(events)

    def since_act(at_s: float) -> float:
        return round(max(0.0, at_s - act_end_s), 3)

    changes_s = sorted({since_act(step.time_of(event)) for event in step.of(_POLLED_BY[change_signal])})
    repaints = [(since_act(step.time_of(event)), event.detail["share"]) for event in step.of("pixels")]
    reaction: dict[str, Any] = {} if step.ready_s is None else {"ready_s": since_act(step.ready_s)}
    for ready in (event for event in events if event.name == "ready" and "read_s" in event.detail):
        # A read that meets the app at work is held up until the work is done, and then shows its result.
        reaction["readable_s"] = since_act(min(step.ready_s or 0, ready.at_s) + ready.detail["read_s"])
    if windows := step.of("windows"):
        reaction["window_s"] = since_act(step.time_of(windows[0]))
    watched_s = max((since_act(event.at_s) for event in events if event.name == "watched"), default=0.0)
    if churn := _churn(changes_s, watched_s):
        from_s, period_s = churn
        share = median([share for at_s, share in repaints if at_s >= from_s] or [0])
        changes_s = [at_s for at_s in changes_s if at_s < from_s]
        repaints = [(at_s, part) for at_s, part in repaints if at_s < from_s or part > 3 * share + 0.005]
        reaction |= {"churn_from_s": from_s, "churn_every_s": round(period_s, 3), "churn_share": round(share, 4)}
    lists = {
        "changes_s": changes_s,
        "repaints": [list(repaint) for repaint in repaints if repaint[1]],
        "busy_s": {event.detail["of"]: _spells(event, act_end_s) for event in events if event.name == "busy"},
    }
    return reaction | {key: values for key, values in lists.items() if values}


class Fit(NamedTuple):
    content: dict[str, Any]
    warnings: list[str]


def is_replay(variant: Variant) -> bool:
    return variant.origin == "replay"


def is_until(variant: Variant) -> bool:
    return (policy := POLICIES.get((variant.policy or "").partition(":")[0])) is not None and policy.needs_expect


def same_setup(variants: Iterable[Variant]) -> list[list[Variant]]:
    """Replays grouped so that those in a group differ only in their wait."""
    groups: dict[str, list[Variant]] = {}
    for variant in variants:
        key = (variant.task_hash, variant.driver, variant.driver_version, variant.model, variant.settings)
        groups.setdefault(repr(key), []).append(variant)
    return list(groups.values())


def _spread(values: Iterable[float], digits: int) -> Any:
    """One number if they agree, and otherwise samples."""
    samples = [round(value, digits) if digits else round(value) for value in few_samples(list(values))]
    return samples[0] if len(set(samples)) == 1 else {"samples": samples}


def _size(images: Sequence[Sequence[int]]) -> str | bool:
    return "{}x{}".format(*images[0]) if images else False


def fit_replayed(trace: Trace, group: Sequence[Variant]) -> Fit:
    """Only the `until` episodes are used where there are any, so the other policies stay a fair test."""
    timed = [variant for variant in group if is_until(variant)]
    used = timed or group
    episodes = [episode for variant in used for episode in trace.episodes_of(variant.name) if not episode.failed]
    if not episodes:
        problem = f"no episode of {', '.join(each.name for each in used)} succeeded, so there is nothing to fit"
        raise InputError("\n".join([problem, *trace.warnings]))
    _check_whole(used[0], episodes)
    fitter = _Fitter(used[0], episodes, bool(timed))
    content, warnings = fitter.content(), fitter.warnings()
    tried = sum(len(trace.episodes_of(variant.name)) for variant in used)
    if len(episodes) < tried:
        content["task"]["success_rate"] = round(len(episodes) / tried, 3)
        warnings.append(f"{tried - len(episodes)} of {tried} episodes failed; they count only in task.success_rate")
    return Fit(content, warnings)


def _check_whole(variant: Variant, episodes: Sequence[Episode]) -> None:
    """A damaged line, or a hand's edit, can take away what the fit rests on."""
    given = {key for key, value in variant.settings.items() if value is not None or key == "think_s"}
    lacking = [f"the setting {key}" for key in REPLAY_SETTINGS if key not in given]
    if not variant.steps:
        lacking.append("its steps")
    for episode in episodes:
        thought = {span.step for span in episode.spans if span.kind == "model"}
        acted = {span.step for span in episode.spans if span.kind == "act" and span.outcome == "done"}
        missing = min(set(range(1, len(variant.steps) + 1)) - (thought & acted), default=None)
        if missing or not episode.named("first_observation"):
            lacking.append(f"part of step {missing or 1} of episode {episode.start.episode}")
    if lacking:
        raise InputError(f"{variant.name}: the run lacks {lacking[0]}, so it cannot be fitted; replay it again")


class _Fitter:
    def __init__(self, variant: Variant, episodes: list[Episode], timed: bool) -> None:
        self._variant, self._episodes, self._timed = variant, episodes, timed
        self._settings = variant.settings
        self._spans = [span for episode in episodes for span in episode.spans]
        self._spans_of: dict[int, list[Span]] = defaultdict(list)
        for span in self._spans:
            self._spans_of[span.step].append(span)
        self._events_of: dict[tuple[int, int], list[Event]] = defaultdict(list)
        """By episode and step."""
        for event in (event for episode in episodes for event in episode.events):
            self._events_of[event.episode, event.step].append(event)
        self._new_targets = {event.step for episode in episodes for event in episode.named("new_target")}
        count = f"{len(episodes)} episode{'s' * (len(episodes) > 1)}"
        self._measured = {"basis": "measured", "source": f"{count} of {variant.task} on {variant.driver}"}
        per_token = self._settings["model.bytes_per_token"]
        self._estimate = {"basis": "assumed", "source": f"measured bytes, at {per_token:g} a token"}

    def content(self) -> dict[str, Any]:
        steps = [self._step(number, label) for number, label in enumerate(self._variant.steps, 1)]
        as_run = {"basis": "assumed", "source": "as the replay was set"}
        agent = {key: self._settings[f"agent.{key}"] for key in ("look_rate", "second_looks")}
        # A replay's default budgets only stop a runaway, and would fail every longer what-if.
        budgets = {
            name: {"value": given, **as_run}
            for name, default in DEFAULT_BUDGETS.items()
            if (given := self._settings.get(f"task.{name}", default)) != default
        }
        return {
            "wait": {"value": self._variant.policy, **as_run},
            "model": as_run | self._model(),
            "agent": as_run | agent,
            "driver": self._measured | self._driver(),
            "task": self._measured | budgets | {"measured_episodes": len(self._episodes), "steps": steps},
        }

    def warnings(self) -> list[str]:
        warnings = []
        if not self._timed:
            warnings.append(
                "no episode used --wait until, so reactions are only bounded by stale looks, and predictions "
                "for other waits are unreliable; replay with --wait until and calibrate on that"
            )
        if self._settings["agent.look_rate"] == 1 and any(span.purpose == "forced_look" for span in self._spans):
            warnings.append(
                "some targets came late or expired, which the scenario does not model; "
                "give the step before each an expect that names the target"
            )
        return warnings

    def _tokens(self, text_bytes: Iterable[int]) -> dict[str, Any]:
        value = _spread((size / self._settings["model.bytes_per_token"] for size in text_bytes), 0)
        return (value if isinstance(value, dict) else {"value": value}) | self._estimate

    def _model(self) -> dict[str, Any]:
        given = {key: Given(value) for key, value in self._settings.items() if key.startswith("model.")}
        model: dict[str, Any] = nest(given, self._variant.name)["model"]
        bytes_per_token = model.pop("bytes_per_token")
        if self._settings["driver.tools_in_prefix"]:
            model["prefix_tokens"] += (self._variant.tool_definition_bytes or 0) / bytes_per_token
        model |= {key: round(model[key]) for key in ("prefix_tokens", "output_tokens")}
        think_s = self._settings["think_s"]
        if think_s is None:
            think_s = _spread((span.duration_s for span in self._spans if span.kind == "model"), 3)
        date = self._episodes[0].start.date
        named = {"name": self._variant.model, "date": date and str(date.date())} if self._variant.model else {}
        return {**named, "latency_s": think_s, **model}

    def _driver(self) -> dict[str, Any]:
        firsts = [event.detail for episode in self._episodes for event in episode.named("first_observation")]
        driver = {
            "returns_state": self._settings["driver.returns_state"],
            "first_observation_tokens": self._tokens(first["text_bytes"] for first in firsts),
            "screenshot": _size(firsts[0]["images"]),
        }
        if looks := [span for span in self._spans if span.kind == "observe" and span.returned]:
            # For a look at the old screen. The median leaves out the states that are slow to read.
            driver["observe_s"] = round(median(look.duration_s for look in looks), 4)
        if first_read_s := self._first_read_s():
            driver["first_read_s"] = first_read_s
        watched = [event.detail for episode in self._episodes for event in episode.named("watched")]
        usual = {
            key: median(times)
            for key in ("tree_s", "screenshot_s", "decode_s", "windows_s", "script_s")
            if (times := [detail[key] for detail in watched if key in detail])
        }
        polled = {"screenshots": "screenshot_s", "tree": "tree_s"}.get(self._settings["change_signal"], "")
        probes = {
            "change_s": usual.get(polled, 0),
            "tree_s": usual.get("tree_s", 0),
            "frame_s": usual.get("screenshot_s", 0) + usual.get("decode_s", 0),
            "windows_s": usual.get("windows_s", 0),
            **({"script_s": usual["script_s"]} if "script_s" in usual else {}),
        }
        return driver | ({"probes": {key: round(value, 4) for key, value in probes.items()}} if usual else {})

    def _first_read_s(self) -> float:
        """What the slowest read of a wait took beyond the look that followed it.

        A driver sets itself up in each new page. Most reads were also held up by the app, hence the lowest tenth.
        """
        extras_s = [
            event.detail["slowest_read_s"] - look.duration_s
            for look in self._spans
            if look.kind == "observe" and look.purpose == "look"
            for event in self._events_of[look.episode, look.step]
            if event.name == "ready" and "slowest_read_s" in event.detail
        ]
        return round(max(0, quantiles(extras_s, n=10, method="inclusive")[0]), 4) if len(extras_s) > 2 else 0

    def _step(self, number: int, label: str) -> dict[str, Any]:
        spans = self._spans_of[number]
        acts = [span for span in spans if span.kind == "act" and span.outcome == "done"]
        looks = [span for span in spans if span.outcome == "fresh" and span.purpose != "forced_look"]
        # What a step's forced look returns is the state that the step before left.
        looks += [span for span in self._spans_of[number + 1] if span.purpose == "forced_look"]
        step: dict[str, Any] = {"label": label, "act_s": _spread((act.duration_s for act in acts), 4)}
        if self._settings["think_s"] is None:
            step["think_s"] = round(median(span.duration_s for span in spans if span.kind == "model"), 3)
        if acks := [act.returned.text_bytes for act in acts if act.returned]:
            step["ack_tokens"] = self._tokens(acks)
        if sizes := [look.returned for look in looks if look.returned]:
            step["observe_s"] = _spread([look.duration_s for look in looks if look.kind == "observe"] or [0], 4)
            step["observation_tokens"] = self._tokens(size.text_bytes for size in sizes)
            if any(size.images for size in sizes):
                step["screenshot"] = mode(_size(size.images) for size in sizes)
        if number in self._new_targets:
            step["needs_look"] = True
        if not self._timed:
            return step | self._bounded_reaction(acts, spans)
        step["recorded"] = [
            recorded_reaction(
                self._events_of[act.episode, number],
                act.end_s,
                self._settings["change_signal"],
            )
            for act in acts
        ]
        return step

    def _bounded_reaction(self, acts: list[Span], spans: list[Span]) -> dict[str, Any]:
        """The app became ready after the latest look that was stale, and before the earliest that was not."""
        ends_s = {act.episode: act.end_s for act in acts}
        seen: dict[str | None, list[float]] = {"stale": [], "fresh": []}
        for look in spans:
            if look.outcome in seen and look.purpose != "forced_look":
                seen[look.outcome].append(round(look.start_s + look.duration_s / 2 - ends_s[look.episode], 3))
        if not seen["stale"] or not seen["fresh"]:
            return {"ready_s": {"value": 0, "basis": "assumed", "source": "no look was stale"}}
        bounds = sorted([max(seen["stale"]), min(seen["fresh"])])
        return {"ready_s": {"uniform": bounds, "basis": "fitted", "source": "between a stale and a fresh look"}}
