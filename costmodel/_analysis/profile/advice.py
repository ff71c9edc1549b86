"""The changes that would have saved most on a run, each worked out on the run's own calls.

Each is priced alone, so their savings overlap and do not add up.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from costmodel._analysis.profile.context_costs import CAUSES, Costs, life_price, restarts
from costmodel._analysis.profile.rounds import Rounds, after, before, rule_of, unit_prices
from costmodel._analysis.steps import app_ready_s
from costmodel._models.listing import Listing, resolve_model
from costmodel._models.rates import Buckets
from costmodel._models.vendors import FIVE_MINUTES_S, ONE_HOUR_S
from costmodel._trace.summary import figure
from costmodel._trace.tools import ACTION, is_shell
from costmodel._waits.policies import parse_policy

_WORTH_SAYING = 0.01
"""The least share of the time or of the cost."""
# A tool is taken to sleep if it has this many calls, and the middle three fifths are this long and this close together.
_EVEN_CALLS, _LONG_ACTION_S, _EVEN_SHARE = 5, 1.0, 0.25
# The same vendor's next model down. The first match wins.
_CHEAPER = (
    (r".*claude-(sonnet-5-5|haiku)", "claude-haiku-5-5"),
    (r".*claude", "claude-sonnet-5-5"),
    (r"gpt-[5-9]", "gpt-5.4-mini"),
    (r"gpt-4", "gpt-4.1-mini"),
    (r"gemini", "gemini-3.8-flash"),
)


class _Saving(NamedTuple):
    """Summed over the episodes."""

    change: str
    what: str
    seconds: float
    usd: float
    assumption: str
    calls: float = 0
    model: str | None = None


def advise(costs: Costs, other_model: Listing | None, when: datetime | None) -> list[dict[str, Any]]:
    """Largest first, but another model's prices last: that assumes the most."""
    rounds = costs.rounds
    if not rounds.count:
        return []
    machine_s = rounds.mean_s((rounds.think_s + rounds.device_s)[rounds.timed & rounds.is_main].sum())
    cost_usd = rounds.mean_usd(rounds.bills.usd.sum())

    def share(saving: _Saving) -> float:
        parts = [(rounds.mean_s(saving.seconds), machine_s), (rounds.mean_usd(saving.usd), cost_usd)]
        return sum(part / whole for part, whole in parts[not _has_model_time(rounds) :] if whole > 0)

    changes: list[Callable[[Costs], _Saving | None]] = [
        _state_with_action,
        _no_screenshots,
        _wait,
        _cache_lifetime,
        _stable_prefix,
        _prompt_caching,
        _driver_wait,
        _stale_screen,
    ]
    savings = [saving for change in changes if (saving := change(costs)) and share(saving) >= _WORTH_SAYING]
    savings.sort(key=share, reverse=True)
    repriced = _prices_of(rounds, other_model or _cheaper_model(rounds, when))
    if repriced and (other_model or share(repriced) >= _WORTH_SAYING):
        savings.append(repriced)
    return [
        {
            "change": saving.change,
            "what": saving.what,
            "saves_s": figure(rounds.mean_s(saving.seconds)) if _has_model_time(rounds) else None,
            "saves_usd": figure(rounds.mean_usd(saving.usd)),
            "saves_calls": figure(saving.calls / len(rounds.episodes)),
            "model": saving.model,
            "basis": "modelled",
            "assumption": saving.assumption,
        }
        for saving in savings
    ]


def _has_model_time(rounds: Rounds) -> bool:
    return not any("agent_s" in episode.start.unknown for episode in rounds.episodes)


def _without_calls(costs: Costs, dropped: Any) -> tuple[float, float]:
    """A call that is not made saves its time, its pass over the old context, and its output.

    It does not save what was new in its prompt: the next call would write that.
    """
    rounds = costs.rounds
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    uncached = (tokens.input == rounds.bills.prompt) & (after(tokens.cache_read) == 0)
    carried = np.where(uncached, np.minimum(before(rounds.bills.prompt), tokens.input) * prices.input, 0)
    usd = carried + tokens.cache_read * prices.cache_read + tokens.output * (prices.output + life_price(rounds))
    new = np.clip(rounds.bills.prompt - before(rounds.bills.prompt), 0, rounds.bills.prompt - tokens.cache_read)
    saved_s = np.maximum(rounds.think_s - costs.time.reading_s(new), 0) if dropped.any() else rounds.think_s
    return saved_s[dropped].sum(), usd[dropped].sum()


def _each(rounds: Rounds, flags: Any) -> str:
    return f"{flags.sum() / len(rounds.episodes):,.2f}".rstrip("0").rstrip(".")


def _pace(saved_s: float) -> str:
    return "The seconds are by a latency fitted to this run's calls." if saved_s else "The calls take as long."


def _state_with_action(costs: Costs) -> _Saving | None:
    rounds = costs.rounds
    shows_state = rounds.per_round(rounds.is_look) > 0
    separate = rounds.only_looks & rounds.continues & before(rounds.acts & ~shows_state)
    if not separate.any():
        return None
    return _Saving(
        "returns_state",
        "Return the state with the action",
        *_without_calls(costs, separate),
        f"The calls that only asked for a look after an action ({_each(rounds, separate)}) are not made. The app is "
        "ready without that delay, and no other action returns more than it did.",
        separate.sum(),
    )


def _no_screenshots(costs: Costs) -> _Saving | None:
    results = costs.results
    if not results.images.any() or costs.rounds.variant.settings.get("model.cache.keep_screenshots") is not None:
        return None
    seconds = costs.time.saved_without_s(costs.rounds.per_round(results.image_tokens), restarts(costs.rounds)).sum()
    return _Saving(
        "no_screenshots",
        "Send no screenshots",
        seconds,
        (results.image_tokens * results.price).sum(),
        f"The text alone is enough. Each image stayed in the context until it was reset. {_pace(seconds)}",
    )


def _wait(costs: Costs) -> _Saving | None:
    rounds = costs.rounds
    policy = rounds.variant.policy
    if policy and parse_policy(policy).kind == "until":
        return None
    stale = np.array([span.outcome == "stale" for span in rounds.tools], dtype=bool)
    if any(app_ready_s(episode) for episode in rounds.episodes):
        return _wait_until_ready(costs, stale)
    # A second look that shows the same as the first gives no sign that waiting would have helped.
    changed = rounds.per_round(costs.looks.compared & ~costs.looks.unchanged) > 0
    too_soon = rounds.per_round(stale) > 0
    too_soon |= (rounds.per_round(costs.looks.unchanged) > 0) & after(changed, False)
    again = rounds.only_looks & rounds.continues & before(too_soon)
    waits = rounds.tools_that("wait", "sleep", "until")
    only_waits = rounds.continues & (rounds.per_round(waits) > 0) & (rounds.per_round(~waits) == 0)
    only_waits &= before(rounds.acts)
    seconds, usd = _without_calls(costs, again | only_waits)
    assumptions = []
    if again.any():
        seconds += (rounds.device_s - rounds.think_s / 2)[again].sum()
        usd += _superseded_usd(costs, again)
        assumptions.append(
            f"the second looks ({_each(rounds, again)}) are not needed, and the app was ready half-way to each"
        )
    if only_waits.any():
        assumptions.append(f"the calls that only asked to wait ({_each(rounds, only_waits)}) are not made")
    blind = rounds.tools_that("wait", "sleep") & ~rounds.per_tool(rounds.apportioned)
    if policy and parse_policy(policy).kind == "fixed":
        blind |= rounds.tools_that("wait", None)
    settled_s = float(dict(parse_policy("arc"))["reaction_s"])
    if (spare_s := np.maximum(rounds.tool_s[blind] - settled_s, 0).sum()) > 0:
        seconds += spare_s
        assumptions.append(f"the app settles within {settled_s:g} s of each blind sleep's start")
    if not assumptions:
        return None
    assumption = "; ".join(assumptions)
    what = "Have each action wait until the app settles"
    return _Saving("wait", what, seconds, usd, f"{assumption[0].upper()}{assumption[1:]}.", (again | only_waits).sum())


def _superseded_usd(costs: Costs, again: Any) -> float:
    """The looks that came too soon would not be in the context."""
    rounds = costs.rounds
    return float(costs.results.usd[rounds.per_tool(after(again, False)) & rounds.is_look].sum())


def _wait_until_ready(costs: Costs, stale: Any) -> _Saving:
    """The app logged when it was ready, so the wait that each step needed is known."""
    rounds = costs.rounds
    ready = {(each.start.episode, step): at_s for each in rounds.episodes for step, at_s in app_ready_s(each).items()}
    logged = np.array([(span.episode, span.step) in ready for span in rounds.calls], dtype=bool)
    again = rounds.only_looks & rounds.continues & before(rounds.per_round(stale) > 0) & logged
    seconds, usd = _without_calls(costs, again)
    seconds += rounds.device_s[again].sum()
    for position in np.flatnonzero(rounds.tools_that("wait", None)):
        wait = rounds.tools[position]
        seconds += wait.end_s - max(wait.start_s, ready.get((wait.episode, wait.step), wait.end_s))
    return _Saving(
        "wait",
        "Wait until the expected state is there (--wait until)",
        seconds,
        usd + _superseded_usd(costs, again),
        "Each wait ends when the app's own log says that it was ready, so no look is stale. Polling takes no time.",
        again.sum(),
    )


def _cache_lifetime(costs: Costs) -> _Saving | None:
    rounds, losses = costs.rounds, costs.losses
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    premium = prices.cache_write_1h - prices.cache_write
    sold = (premium > 0) & losses.known & rounds.timed
    idle = sold & ~rounds.first & (losses.idle_s > FIVE_MINUTES_S)

    expiring = tokens.cache_read * idle
    shorter = (tokens.cache_write_1h * premium * sold - expiring * (prices.cache_write - prices.cache_read)).sum()
    expired = idle & (losses.idle_s <= ONE_HOUR_S) & (losses.cause == CAUSES.index("expired"))
    kept = np.minimum(losses.tokens, tokens.cache_write) * expired
    longer = (kept * (prices.cache_write - prices.cache_read) - (tokens.cache_write - kept) * premium * sold).sum()
    if max(shorter, longer) <= 0:
        return None
    if longer > shorter:
        assumption = f"The {_each(rounds, kept > 0)} expiries within an hour become hits, and every write costs more."
        seconds = costs.time.reading_s(kept).sum()
        return _Saving("cache_lifetime", "Cache for one hour", seconds, longer, f"{assumption} {_pace(seconds)}")
    pauses = (
        f"The cache expires at the long pauses ({_each(rounds, expiring > 0)})"
        if expiring.any()
        else "No pause outlasts it"
    )
    assumption = f"{pauses}. What the first call read is still cached by other runs, and the calls take as long."
    return _Saving("cache_lifetime", "Cache for five minutes, not an hour", 0, shorter, assumption)


def _stable_prefix(costs: Costs) -> _Saving | None:
    losses = costs.losses
    edits = {"tools changed": "the tools", "system changed": "the system prompt", "history edited": "earlier messages"}
    seen = {part: (losses.tokens > 0) & (losses.cause == CAUSES.index(cause)) for cause, part in edits.items()}
    guessed = (losses.tokens > 0) & (losses.cause == CAUSES.index("prefix changed or missed")) & (losses.changed == "")
    avoidable = np.any([guessed, *seen.values()], axis=0)
    if not avoidable.any():
        return None
    seconds = costs.time.reading_s(losses.tokens * avoidable).sum()
    parts = " and ".join(part for part, flags in seen.items() if flags.any())
    assumption = "The agent does as well without those edits."
    if guessed.any():
        assumption = (
            f"The losses with no other cause ({_each(costs.rounds, guessed)}) came from edits to the history or the "
            "tools, and not from the vendor's side."
        )
    what = f"Keep {parts or 'the earlier prompt'} unchanged"
    return _Saving("stable_prefix", what, seconds, losses.usd[avoidable].sum(), f"{assumption} {_pace(seconds)}")


def _prompt_caching(costs: Costs) -> _Saving | None:
    """Each call would read the prompt of the call before, and write the rest."""
    rounds = costs.rounds
    tokens, prices, prompt = rounds.bills.tokens, rounds.bills.prices, rounds.bills.prompt
    unused = np.bincount(rounds.episode, prompt - tokens.input)[rounds.episode] == 0
    # Where the vendor caches unasked and the log shows its misses, the cure is a stable prefix.
    off = unused & (prices.cache_read < prices.input) & ~(costs.losses.known & (rounds.by_rule("free_writes", 0) > 0))
    stored = prompt * (off & (prompt >= rounds.by_rule("min_tokens", 0)))
    kept = ~restarts(rounds) & (rounds.bills.model == before(rounds.bills.model))
    read = np.minimum(before(stored), stored) * (kept & (costs.losses.idle_s <= rounds.by_rule("lifetime_s", np.inf)))
    if not read.any():
        return None
    usd = stored * prices.input - read * prices.cache_read - (stored - read) * prices.cache_write
    seconds = costs.time.reading_s(read).sum()
    unseen = (
        "" if costs.losses.known[off].all() else " The log gives no cache counts, so check that it is not on already."
    )
    assumption = f"Each prompt starts with the one before, unchanged.{unseen} {_pace(seconds)}"
    return _Saving("prompt_caching", "Turn on prompt caching", seconds, usd.sum(), assumption)


def _driver_wait(costs: Costs) -> _Saving | None:
    """Real work varies with the app and the action. A long time that hardly varies is a timer."""
    rounds = costs.rounds
    if rounds.variant.origin == "replay":
        return None  # its driver file says what the driver's own wait is
    timed = np.array([span.outcome in (None, "done") and span.basis != "apportioned" for span in rounds.tools], bool)
    settled_s, spare_s, found = float(dict(parse_policy("arc"))["reaction_s"]), 0.0, []
    for code, (kind, purpose, name) in enumerate(rounds.tool_keys):
        seconds = rounds.tool_s[timed & (rounds.tool == code)]
        if (kind, purpose) != ACTION or len(seconds) < _EVEN_CALLS or is_shell(name or ""):
            continue
        low, median, high = np.percentile(seconds, [20, 50, 80])
        if low >= _LONG_ACTION_S and high - low <= _EVEN_SHARE * median:
            spare_s += np.clip(np.minimum(seconds, median) - settled_s, 0, None).sum()
            found.append(f"{(name or 'an action').rpartition('__')[2]} takes {median:.1f} s")
    if not found:
        return None
    return _Saving(
        "driver_wait",
        "Shorten the driver's own wait after each action",
        spare_s,
        0,
        f"Nearly every time, {' and '.join(found)}, so the driver is probably sleeping. The app settles within "
        f"{settled_s:g} s.",
    )


def _stale_screen(costs: Costs) -> _Saving | None:
    rounds = costs.rounds
    again = rounds.per_round(costs.looks.repeated) > 0
    if not again.any():
        return None
    needless = again | (before(again) & rounds.only_looks & rounds.continues)
    seconds, usd = _without_calls(costs, needless)
    return _Saving(
        "stale_screen",
        "Wait for the screen to change before looking",
        seconds + rounds.device_s[needless].sum(),
        usd + costs.results.usd[rounds.per_tool(needless)].sum(),
        f"Where an action was repeated after an unchanged look ({_each(rounds, again)} an episode), the first had "
        "worked and the look was stale. The repeat and the look after it are not needed, and waiting takes no time.",
        needless.sum(),
    )


def _dearest_model(rounds: Rounds) -> int:
    return int(np.bincount(rounds.bills.model, rounds.bills.usd).argmax())


def _cheaper_model(rounds: Rounds, when: datetime | None) -> Listing | None:
    model = rounds.bills.models[_dearest_model(rounds)] or ""
    name = next((name for pattern, name in _CHEAPER if re.match(pattern, model)), None)
    try:
        return resolve_model(name, when) if name and name != model else None
    except LookupError:
        return None


def _prices_of(rounds: Rounds, other: Listing | None) -> _Saving | None:
    code = _dearest_model(rounds)
    own = (rounds.bills.model == code) & rounds.bills.priced
    if other is None or not own.any():
        return None
    tokens, model = Buckets(*(bucket[own] for bucket in rounds.bills.tokens)), rounds.bills.models[code]
    if rule_of(model).free_writes and not rule_of(other.model_id).free_writes:
        tokens = tokens._replace(input=tokens.input * 0, cache_write=tokens.input + tokens.cache_write)
    return _Saving(
        "model",
        f"Use {other.model_id} in place of {model or 'this model'}",
        0,
        rounds.bills.usd[own].sum() - (np.array(tokens) * unit_prices(tokens, other.rates)).sum(),
        "Only the prices change: the same calls, tokens, cache hits, speed and success. A trial must show that.",
        model=other.model_id,
    )
