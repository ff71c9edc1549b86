"""Fitting a scenario to a live agent, from its logs or from a recording.

What an episode pays once (its prefix, its prompt, a driver's start-up) is kept apart from what it pays at every
step, so that the scenario still holds when `task.actions` is changed.
"""

import math
from collections import Counter
from typing import Any

import numpy as np
from msgspec.structs import asdict

from costmodel._inputs.arrays import Flags, Floats, Ints
from costmodel._inputs.errors import InputError
from costmodel._inputs.limits import ACTIONS
from costmodel._models.listing import resolve_model
from costmodel._models.rates import Rates
from costmodel._models.vendors import ONE_HOUR_S, image_tokens
from costmodel._profile.context_costs import cache_losses
from costmodel._scenario.distributions import few_samples
from costmodel._scenario.loading import load_scenario
from costmodel._show.words import counted
from costmodel._simulate.predict import predict
from costmodel._trace.conversations import NEW_CONTEXT_SHARE, conversations_of
from costmodel._trace.episodes import episode_table, split_time
from costmodel._trace.latency_fit import fit_calls, is_timed
from costmodel._trace.looks import sleeps_s
from costmodel._trace.records import Trace
from costmodel._trace.rounds import Bills, Rounds, after, before
from costmodel._whatif.calls import separate_looks
from costmodel._whatif.pruning import own_pruning
from costmodel._whatif.run import Measured


def latency_inputs(rounds: Rounds, calls: Flags) -> dict[str, object]:
    """A model's speeds, fitted to its calls.

    Empty where the calls do not show that their time depends on their tokens.
    """
    if not is_timed(rounds)[calls].mean() > 0.9:
        return {}
    calls = calls & is_timed(rounds)
    each_s, fixed_s = fit_calls(rounds, calls)
    terms = {
        "input_tokens_per_s": each_s.input and 1 / each_s.input,
        "input_slowdown_s": each_s.input_by_context,
        "tokens_per_s": each_s.output and 1 / each_s.output,
        "output_slowdown_s": each_s.output_by_context,
    }
    kept: dict[str, object] = {key: float(f"{value:.4g}") for key, value in terms.items() if value}
    if not kept:
        return {}
    # The scatter about the fit goes with the fixed part. None can be negative, so the rest shrink to keep the mean.
    samples, mean_s = np.maximum(few_samples(fixed_s), 0), max(float(fixed_s.mean()), 0)
    samples *= mean_s / (samples.mean() or 1)
    fixed = {"samples": samples.round(4).tolist()} if np.ptp(samples) >= 1e-3 else round(mean_s, 4)
    source = f"the times of {calls.sum():,} calls, with up to {rounds.bills.prompt[calls].max():,.0f} tokens of context"
    if not (each_s.input_by_context and each_s.output_by_context):
        source += "; a longer context may slow it more than these could show"
    return {
        key: {"value": value, "basis": "fitted", "source": source}
        for key, value in ({"first_token_s": fixed} | kept).items()
    }


_SAMPLES = 20
_ENOUGH = 5
"""Fewer actions show no habit of looking, and fewer episodes no trend with length."""
_CHECK_EPISODES = 400
_CHECK_MARGIN = 0.1
_MOSTLY = 0.8
"""A prompt may grow by a little less than an image and an output, as not all of the output stays in it."""


def fit_logged(trace: Trace, variant: str, looks_apart: bool = False) -> tuple[dict[str, Any], list[str]]:
    """The content of a scenario file, fitted to the main agent of the episodes that did not fail, and cautions.

    `looks_apart` counts looks apart from actions even if the agent seldom takes one.
    """
    everything = trace.episodes_of(variant)
    episodes = [each for each in everything if not each.failed and not math.isnan(each.wall_s)]
    rounds = Rounds(trace.variants[variant], episodes)
    if not rounds.is_main.any():
        raise InputError(
            f"{variant}: no episode has a model call, a known time and no failure, so nothing can be fitted"
        )
    if any("actions" in each.start.unknown for each in episodes):
        raise InputError(f"{variant}: a log holds only a result; run claude with --output-format stream-json --verbose")
    if any("agent_s" in each.start.unknown for each in episodes):
        raise InputError(f"{variant}: a log does not tell the model's time from the tools'; use record --agent")
    fit = _Fit(rounds, looks_apart)
    scenario = fit.inputs()
    cautions = fit.cautions(scenario)
    if len(episodes) < len(everything):
        cautions.insert(
            0, f"It leaves out {counted(len(everything) - len(episodes), 'episode')} with a failure or no time."
        )
    about = " ".join([f"Fitted to {counted(len(episodes), 'episode')}.", fit.meaning(), *cautions])
    return {"title": f"Calibrated from {variant}", "about": about, **scenario}, cautions


def _given(value: object, source: str, basis: str = "fitted") -> dict[str, Any]:
    return {"value": value, "basis": basis, "source": source}


def _tokens(value: float) -> float:
    return round(max(0.0, float(value)), 1)


def _mean(values: Floats | Flags) -> float:
    return float(np.mean(values)) if len(values) else 0.0


def _seconds(values: Floats, spread: bool) -> object:
    if not spread or len(values) < 2 or np.ptp(values) < 1e-4:
        return round(_mean(values), 4)
    return {"samples": [round(each, 4) for each in few_samples(values)]}


def recurring(values: Floats, episode: Ints) -> float:
    """How much one more step adds to an episode's total, given each step's value and episode.

    A few very large values may come once in a task, as when one page is read whole, or may keep coming. So the
    answer lies between the mean without them and the mean with them. Within that range, the slope of the episodes'
    totals against their lengths decides, as far as its standard error allows.
    """
    if not len(values):
        return 0.0
    low, high = np.quantile(values, [0.25, 0.75])
    usual = values[values <= high + 3 * max(high - low, high)]  # Tukey's far fence, and never under 4 × the quartile
    _, position, lengths = np.unique(episode, return_inverse=True, return_counts=True)
    if len(usual) == len(values) or len(lengths) < _ENOUGH:
        return _mean(values)
    if not np.ptp(lengths):
        return (_mean(usual) + _mean(values)) / 2
    totals, centred = np.bincount(position, values), lengths - lengths.mean()
    slope = centred @ totals / (centred @ centred)
    residuals = totals - totals.mean() - slope * centred
    # White's standard error, as the large values make some episodes far noisier than others.
    variance = (centred**2 @ residuals**2) / (centred @ centred) ** 2 * len(lengths) / (len(lengths) - 2)
    candidates = np.linspace(usual.mean(), values.mean(), 201)
    misfit = (candidates - slope) ** 2 / (2 * max(variance, 1e-12))
    return float(np.average(candidates, weights=np.exp(misfit.min() - misfit)))


def _children_s(rounds: Rounds) -> Floats:
    """For each round of the main agent, how long child agents' models ran while its tools did."""
    seconds = np.zeros(rounds.count)
    for episode in np.unique(rounds.episode[~rounds.is_main]):
        own = rounds.episode == episode
        children = [rounds.calls[call] for call in np.flatnonzero(own & ~rounds.is_main)]
        for call in np.flatnonzero(own & rounds.is_main & (rounds.device_s > 0)):
            start_s = rounds.calls[call].end_s
            before_s, by_s = (
                split_time(children, at_s)["agent_s"] for at_s in (start_s, start_s + rounds.device_s[call])
            )
            seconds[call] = by_s - before_s
    return seconds


class _Fit:
    def __init__(self, rounds: Rounds, looks_apart: bool) -> None:
        self._rounds, self._conversations = rounds, conversations_of(rounds)
        threads = [each for each in Measured(rounds, self._conversations).threads if each.is_main]
        pruning = own_pruning(threads)
        self._pruning = pruning if pruning and pruning.kind == "image" else None
        prompt = rounds.bills.prompt
        self._restarts = rounds.first | rounds.compacted
        if not self._pruning:
            self._restarts |= rounds.bills.counted & (prompt < NEW_CONTEXT_SHARE * before(prompt))
        self._main = rounds.is_main
        self._episodes = len(np.unique(rounds.episode[self._main]))
        self._totals = episode_table(rounds.variant, rounds.episodes)
        self._children_s = _children_s(rounds)
        self._device_s = np.maximum(rounds.device_s - self._children_s, 0)
        self._spread = not rounds.apportioned.any()
        last = self._main & after(rounds.first, True)
        self._unanswered = last & (rounds.per_round(np.ones(len(rounds.tools))) > 0)
        """A recording, or a log that ends on a tool, does not hold the call that gives the answer."""
        steps = self._main & (~last | self._unanswered)
        follows_a_tool = ~rounds.first | np.isin(np.arange(rounds.count), list(rounds.openers.values()))
        looks = steps & rounds.only_looks & follows_a_tool
        # Whatever the driver, an agent looks once to see where it is. Only later looks show a habit.
        later = steps & rounds.acts & (self._ordinal(rounds.acts) > 1)
        self._separate = later.sum() >= _ENOUGH and _mean(after(looks, False)[later]) >= 0.5
        self._looks = looks & ~before(looks) if self._separate else np.zeros_like(looks)
        if looks_apart and not self._separate and (separate := steps & separate_looks(rounds)).any():
            self._separate, self._looks = True, separate
        self._actions = steps & ~self._looks
        opened = [call for tool, call in rounds.openers.items() if rounds.tools[tool].kind == "act"]
        self._opened = self._main & np.isin(np.arange(rounds.count), opened)
        """Nor does a recording hold the call that chose its first action."""
        self._counted = self._actions.astype(int) + self._opened

    def _ordinal(self, flags: Flags) -> Ints:
        """How many flagged rounds its agent has had, up to and with each round."""
        count = np.cumsum(flags)
        return count - np.maximum.accumulate((count - flags) * self._rounds.first)

    def inputs(self) -> dict[str, Any]:
        rounds = self._rounds
        counts = np.bincount(rounds.episode[self._main], self._counted[self._main])[
            np.unique(rounds.episode[self._main])
        ]
        counts = np.sort(np.minimum(counts, ACTIONS.most))
        if len(counts) > 10 * _SAMPLES:
            counts = np.rint([part.mean() for part in np.array_split(counts, 10 * _SAMPLES)])
        actions = {"samples": [int(each) for each in counts]} if np.ptp(counts) else int(counts[0])
        meaning = "rounds of tool calls, " + ("without the look after each" if self._separate else "looks among them")
        scenario: dict[str, Any] = {
            "task": {"actions": _given(actions, meaning, "measured")},
            "model": {},
            "driver": {"returns_state": _given(not self._separate, "whether most actions were followed by a look")},
        }
        if self._separate:
            rate = round(min(1.0, self._looks.sum() / self._counted.sum()), 3)
            scenario["agent"] = {"look_rate": _given(float(rate), "looks for each action")}
        self._fit_time(scenario)
        if (rounds.bills.counted & self._main).any():
            self._fit_tokens(scenario)
            self._fit_prices(scenario["model"])
        return scenario

    def _fit_time(self, scenario: dict[str, Any]) -> None:
        rounds = self._rounds
        slept_s = rounds.per_round(sleeps_s(rounds))
        sleeping = self._actions & (slept_s > 0)
        sleep_s = (
            round(float(np.median(slept_s[sleeping])), 3)
            if sleeping.sum() > (self._actions & rounds.acts).sum() / 2
            else 0
        )
        if sleep_s:
            scenario["wait"] = _given(f"fixed:{sleep_s:g}", "the sleep that follows most actions")
            self._device_s = np.maximum(self._device_s - np.where(sleeping, np.minimum(slept_s, sleep_s), 0), 0)
        how = "the time of each" if self._spread else "the run's total, shared evenly by each"
        whole = _given(_seconds(rounds.think_s[self._main], self._spread), f"{how} call")
        scenario["model"] |= latency_inputs(rounds, self._main) or {"latency_s": whole}
        # The first action often starts a browser or an app, so it stands for no other.
        later = self._actions & (self._ordinal(self._actions) > 1)
        starts_slowly = later.sum() >= _ENOUGH and _mean(self._device_s[later]) < _mean(self._device_s[self._actions])
        act_s = self._device_s[later if starts_slowly and self._spread else self._actions]
        scenario["driver"]["act_s"] = _given(
            _seconds(act_s, self._spread), f"{how} round of tools, {'less the sleep' if sleep_s else 'with its waits'}"
        )
        if self._separate:
            scenario["driver"]["observe_s"] = _given(_seconds(self._device_s[self._looks], self._spread), f"{how} look")
        on_device_s = self._device_s[self._looks].sum() + (_mean(act_s) + sleep_s) * self._counted.sum()
        left_s = (
            (self._totals["time_s"] - self._totals["human_s"]).sum() - rounds.think_s[self._main].sum() - on_device_s
        )
        startup_s = np.clip(self._totals["device_s"].sum() - on_device_s, 0, max(left_s, 0)) / self._episodes
        other_s = left_s / self._episodes - startup_s
        if startup_s >= 0.001:
            source = "device time that is in no step, as when the first action opens the app"
            scenario["driver"]["startup_s"] = _given(round(float(startup_s), 4), source)
        if other_s >= 0.001:
            scenario["task"]["other_s"] = _given(
                round(float(other_s), 4), "time that is in no step, and child agents' model time"
            )

    def _fit_tokens(self, scenario: dict[str, Any]) -> None:
        rounds, bills, model, driver = self._rounds, self._rounds.bills, scenario["model"], scenario["driver"]
        basis = f"from {rounds.variant.tokens_basis or 'logged'} tokens"
        calls, first = self._main & bills.counted, self._main & bills.counted & rounds.first
        output = _tokens(_mean(bills.tokens.output[calls]))
        model["output_tokens"] = self._of_model(output, "the mean of each call")
        prefix = _mean(bills.tokens.cache_read[first])

        # The simulator adds the mean output to the context, so a result is the rest of what a round added.
        growth = after(bills.prompt) - bills.prompt
        if self._pruning:
            added = [
                part for each in self._conversations for part in each.parts if part.round >= 0 and not part.is_edit
            ]
            growth = np.bincount([part.round for part in added], [part.tokens for part in added], rounds.count)
        growth = growth - _mean(bills.tokens.output[calls])
        seen = calls & after(bills.counted & ~self._restarts, False)
        states = self._looks if self._separate else self._actions
        size = self._screenshot(states)
        picture = image_tokens(rounds.variant.model, size) if size else 0
        once = 0.0
        groups = {"observation_tokens": states, **({"ack_tokens": self._actions} if self._separate else {})}
        for key, group in groups.items():
            values = growth[group & seen]
            each = recurring(values, rounds.episode[group & seen])
            once += (values.sum() - each * len(values)) / self._episodes
            if key == "observation_tokens" and size and each >= _MOSTLY * picture:
                driver["screenshot"] = _given(f"{size[0]}x{size[1]}", "the usual size", "measured")
                each -= picture
                if any(part.size and not part.first for own in self._conversations for part in own.parts):
                    once -= picture
                else:
                    driver["first_screenshot"] = _given(False, "the first prompt held none", "measured")
            driver[key] = _given(_tokens(each), f"how the prompt grows with each, {basis}")
        opening = _mean(bills.prompt[first]) - prefix + once
        prefix, meaning = prefix + min(opening, 0), "what the first call read from the cache"
        if "screenshot" in driver and opening > 0 and rounds.variant.tokens_basis == "reported":
            # Dropping a screenshot leaves only the prefix in the cache, so it must be all that comes before the first.
            model["prefix_cached"] = _given(
                bool(prefix > opening), "whether the first call read most of it", "measured"
            )
            prefix, opening, meaning = prefix + opening, 0, "the first prompt, without any screenshot"
        model["prefix_tokens"] = self._of_model(_tokens(prefix), meaning)
        source = f"the rest of the first prompt, and large results that come once in a task, {basis}"
        driver["first_observation_tokens"] = _given(_tokens(opening), source)
        model["cache"] = self._cache(calls)
        if not model["cache"]:
            del model["cache"]

    def _of_model(self, value: object, source: str, basis: str = "fitted") -> dict[str, Any]:
        """An input of the model, with its basis.

        A recording never sees the model, so what it holds of it was only assumed.
        """
        if self._rounds.variant.tokens_basis == "reported":
            return _given(value, source, basis)
        return _given(value, "as the recording assumed", "assumed")

    def _screenshot(self, states: Flags) -> tuple[int, int] | None:
        rounds = self._rounds
        sizes = {part.round: part.size for each in self._conversations for part in each.parts if part.size}
        shown = Counter(sizes[round] for round in np.flatnonzero(states).tolist() if round in sizes)
        return shown.most_common(1)[0][0] if shown.total() > (states & ~after(rounds.first, True)).sum() / 2 else None

    def _cache(self, calls: Flags) -> dict[str, Any]:
        rounds, tokens = self._rounds, self._rounds.bills.tokens
        later, cache = calls & ~self._restarts, {}
        if self._pruning:
            cache["keep_screenshots"] = _given(self._pruning.keep, "how many stayed in each prompt")
            cache["prune_every"] = _given(self._pruning.every, "how often older ones were dropped")
        if later.any() and not (tokens.cache_read + tokens.cache_write + tokens.cache_write_1h)[calls].any():
            return cache | {"enabled": _given(False, "no call read from the cache or wrote to it", "measured")}
        if tokens.cache_write_1h[calls].sum() > tokens.cache_write[calls].sum():
            cache["lifetime_s"] = _given(ONE_HOUR_S, "most writes were for one hour", "measured")
        if self._pruning or not later.any():
            return cache
        # A simulated miss loses the whole context, and can also strike the first call.
        exposed = before(rounds.bills.prompt)[later].sum() + tokens.cache_read[calls & rounds.first].sum()
        if (rate := round(float(cache_losses(rounds).tokens[later].sum() / max(exposed, 1)), 4)) > 0:
            cache["miss_rate"] = _given(min(rate, 1.0), "the share of cached tokens that were paid for again")
        return cache

    def _fit_prices(self, model: dict[str, Any]) -> None:
        rounds = self._rounds
        usual = np.bincount(rounds.bills.model[self._main], rounds.bills.prompt[self._main]).argmax()
        call = rounds.calls[np.flatnonzero((rounds.bills.model == usual) & self._main)[-1]]
        name, rates = call.model or rounds.variant.model, call.rates or rounds.variant.rates
        if rates is None:
            return
        if name:
            model["name"] = self._of_model(name, "the model with most of the tokens", "measured")
        if not name or _listed(name) != rates:
            model["prices"] = {**_prices(rates), "basis": "reported", "source": "the rates on the day of the run"}

    def meaning(self) -> str:
        if self._separate:
            return "An action is a round of tool calls; the look after it is counted apart."
        return "An action is any round of tool calls, even a look, so model calls are one more than actions."

    def cautions(self, scenario: dict[str, Any]) -> list[str]:
        rounds, totals, notes = self._rounds, self._totals, []
        if (children_s := self._children_s.sum() / self._episodes) >= 0.05:
            notes.append(
                f"Its task.other_s holds {children_s:,.1f} s of child agents' model time, which no input changes."
            )
        if (human_s := totals["human_s"].mean()) >= 0.05:
            notes.append(f"It leaves out {human_s:,.1f} s of waiting for a person.")
        others = rounds.bills.usd[~self._main].sum() + Bills(rounds.side_calls, rounds.variant.rates).usd.sum()
        if (others_usd := rounds.mean_usd(others)) >= 0.00005:
            notes.append(f"It leaves out ${others_usd:,.4f} of child agents and side calls.")
        if (fees_usd := rounds.mean_usd(rounds.bills.fees.sum())) > 0:
            notes.append(f"It leaves out ${fees_usd:,.4f} of search fees.")
        if (resets := (self._restarts & ~rounds.first & self._main).sum()) > 0:
            notes.append(f"The context was reset {counted(resets, 'time')}, which a scenario cannot express.")
        unseen = (self._unanswered.sum() + self._opened.sum()) / self._episodes
        if unseen:
            notes.append("It adds the model calls that were not seen, before the first action and after the last.")
        think_s, usd = rounds.think_s[self._main], rounds.bills.usd[self._main]
        predicted = predict(load_scenario(scenario).variants[0], _CHECK_EPISODES).totals
        observed = {
            "time": (
                predicted["time_s"].mean(),
                (totals["time_s"] - totals["human_s"]).mean() + unseen * _mean(think_s),
            ),
            "cost": (predicted["cost_usd"].mean(), rounds.mean_usd(usd.sum()) + unseen * _mean(usd)),
        }
        notes += [
            f"Treat its {what} with care: it is {fitted / actual - 1:+.0%} off on the very episodes it was fitted to."
            for what, (fitted, actual) in observed.items()
            if actual > 0 and abs(fitted / actual - 1) > _CHECK_MARGIN
        ]
        return notes


def _listed(name: str) -> Rates | None:
    try:
        return resolve_model(name).rates
    except LookupError:
        return None


def _prices(rates: Rates) -> dict[str, Any]:
    prices = {key: rate for key, rate in asdict(rates).items() if key != "tiers" and rate is not None}
    tiers = [{"above_tokens": tier.above_tokens, **_prices(tier.rates)} for tier in rates.tiers]
    return prices | ({"tiers": tiers} if tiers else {})
