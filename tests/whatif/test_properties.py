"""What holds of any run: one figure by every route, parts that add up, and changes that stay within reason."""

import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._models.cache import Cache, Part, Request
from costmodel._models.context import Caching, Context
from costmodel._models.rates import Rates
from costmodel._models.vendors import CacheRule
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Event, Returned, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter

RATES = Rates(3, 15, 0.3, 3.75, 6)
CHANGES = [
    "returns_state",
    "batch=3",
    "keep_screenshots=1",
    "keep_screenshots=all",
    "prune_every=3",
    "keep_results=1",
    "compact_at=4k",
    "tools=50%",
    "prefix=0%",
    "results=10%",
    "screenshot=640x400",
    "no_screenshots",
    "prompt_caching",
    "stable_prefix",
    "shared_prefix",
    "cache_lifetime=1h",
    "model=gpt-5.5",
    "latency=0%",
    "wait=none",
    "wait=settle",
]
CALL = st.fixed_dictionaries(
    {
        "growth": st.integers(-3000, 4000),
        "read_share": st.sampled_from([0, 0.4, 1, 1]),
        "tool": st.sampled_from(["click", "click", "look", "screenshot", "sleep", None]),
        "seconds": st.sampled_from([0, 0.1, 2, 400]),
        "gap": st.sampled_from([None] * 12 + ["no usage", "no price"]),
    }
)
EPISODE = st.tuples(st.lists(CALL, min_size=1, max_size=8), st.sampled_from(["passed"] * 4 + ["failed", "cut off"]))
RUN = st.lists(EPISODE, min_size=1, max_size=4)
ROLES = {
    "click": ("act", None),
    "sleep": ("wait", "sleep"),
    "look": ("observe", "look"),
    "screenshot": ("observe", "look"),
}


def written(folder, episodes):
    """The run file, and each episode's dollars as added up here."""
    path, bills = Path(folder, "run.jsonl"), []
    with RunWriter(path) as run:
        run.add(Variant("agent", origin="agent recording", tokens_basis="reported"))
        for number, (calls, ending) in enumerate(episodes, 1):
            run.add(EpisodeStart(number, "agent"))
            now, prompt = 0, 2000
            bills.append(0)
            for step, call in enumerate(calls, 1):
                prompt, last = max(100, prompt + call["growth"]), prompt
                read = round(min(prompt, last) * call["read_share"])
                tokens = None if call["gap"] == "no usage" else Tokens(0, prompt - read, 0, read, 50)
                rates = None if call["gap"] else RATES
                bills[-1] += 0 if call["gap"] else ((prompt - read) * 3.75 + read * 0.3 + 50 * 15) / 1e6
                run.add(
                    Span(
                        number, step, "model", now, 1, "measured", model="claude-sonnet-4-6", tokens=tokens, rates=rates
                    )
                )
                now += 1
                if tool := call["tool"]:
                    kind, purpose = ROLES[tool]
                    returned = Returned(
                        900 * (tool == "look"), ((1280, 800),) * (tool == "screenshot"), str(call["growth"] % 2)
                    )
                    run.add(
                        Span(
                            number,
                            step,
                            kind,
                            now,
                            call["seconds"],
                            "inferred",
                            None,
                            purpose,
                            tool=tool,
                            returned=returned,
                        )
                    )
                    now += call["seconds"]
            if ending == "cut off":
                run.add(Event(number, 1, "incomplete", 0))
            run.add(EpisodeEnd(number, now, ending == "failed"))
    return path, bills


@given(RUN)
@settings(max_examples=60)
def test_profile_budgets_whatif_compare_and_score_give_the_same_figures(episodes):
    with tempfile.TemporaryDirectory() as folder:
        path, bills = written(folder, episodes)
        profile = api.profile(path, budget=["mean_cost=1000", "mean_time=1e6"])
        whatif, compared = api.whatif(path, change="latency=100%").data, api.compare(path, path).data
        (scored,) = api.score(path).to_dict()["variants"]
    (variant,), (cost_budget, time_budget) = profile.data.variants, profile.data.budgets
    whole = [ending != "cut off" and not any(call["gap"] for call in calls) for calls, ending in episodes]
    cost_usd = pytest.approx(np.mean(bills)) if any(bills) else None
    assert [variant.cost_usd, cost_budget.value, whatif.before.cost_usd, scored["cost_usd"]] == [cost_usd] * 4
    assert variant.time_s == time_budget.value == whatif.before.time_s == scored["time_s"]
    assert cost_budget.met == all(whole)
    if any(bills):
        floors = {
            "cost_usd" in variant.lower_bounds,
            "cost_usd" in whatif.lower_bounds,
            cost_budget.at_least,
            scored["cost_is_floor"],
        }
        assert floors == {not all(whole), "cost at least $" in " ".join(profile.answer)} == {not all(whole)}
        assert sum(msgspec.structs.astuple(variant.cost_parts)) == pytest.approx(variant.cost_usd)
        assert min(msgspec.structs.astuple(variant.cost_parts)) >= 0
    if all(whole):
        assert compared.row("cost").baseline == cost_usd
        assert variant.cost_parts.other <= variant.cost_usd
    assert compared.row("time").baseline == pytest.approx(variant.of_passed["time_s"])
    assert compared.baseline.failed_launches == variant.failed == whatif.failed


@given(RUN, st.lists(st.sampled_from(CHANGES), max_size=4, unique_by=lambda change: change.partition("=")[0]))
@settings(max_examples=150)
def test_no_change_gives_less_than_nothing_and_one_that_does_not_apply_changes_nothing(episodes, changes):
    with tempfile.TemporaryDirectory() as folder:
        result = api.whatif(written(folder, episodes)[0], change=changes)
    data = result.data
    assert all(value is None or value >= 0 for value in msgspec.structs.astuple(data.after))
    assert result.render(detail=True)
    if changes:
        applied = [
            change
            for change in changes
            if any(each.applies and change.startswith(each.change) for each in data.changes)
        ]
        assert data.after == (result.with_changes(applied).after if applied else data.before)
        assert data.after == result.with_changes(changes[::-1]).after


@given(
    st.sampled_from(
        [
            CacheRule(min_tokens=1024, lifetime_s=300, lookback_blocks=20),
            CacheRule("gpt", 1024, 300, True, 128),
            CacheRule(lifetime_s=300),
        ]
    ),
    st.sampled_from([0, 500, 3000]),
    st.booleans(),
    st.sampled_from([None, 1, 3]),
    st.sampled_from([1, 4]),
    st.lists(st.tuples(st.integers(1, 900), st.booleans(), st.sampled_from([1, 1, 1, 400])), min_size=1, max_size=14),
)
@settings(max_examples=300)
def test_the_simulator_reads_and_writes_what_the_cache_function_says(rule, prefix, warm, keep, every, turns):
    context, parts, requests, simulated = Context(1, Caching(rule, True, False, keep, every), prefix, warm), [], [], []
    parts.append(Part("system", prefix, 0, 0, len(turns)))
    images, now_s = [], 0
    for call, (text, pictured, pause_s) in enumerate(turns):
        pictured = pictured or not call
        context.add(text, 1000 * pictured)
        parts.append(Part("result", text, len(parts), call, len(turns)))
        if pictured:
            images.append(Part("image", 1000, len(parts), call, len(turns), blocks=0))
            parts.append(images[-1])
        for image in images[:-keep] if keep and (call + 1) % every == 0 else ():
            image.until = min(image.until, call)
        tokens = context.call(now_s, 50)
        simulated.append(tuple(float(np.sum(bucket)) for bucket in tokens[:4]))
        requests.append(
            Request(now_s, "m", rule, ((0, None), (np.inf, None)), warm_to=0 if warm and not call else -np.inf)
        )
        parts.append(Part("output", 50, len(parts), call + 1, len(turns)))
        now_s += pause_s
    assert simulated == Cache().serve(parts, requests)


def test_an_entry_is_found_19_blocks_back_and_not_20():
    def read(blocks):
        parts = [Part("user", 2000, 0, 0, 2), *(Part("result", 1, 1 + n, 1, 2) for n in range(blocks))]
        requests = [Request(second, "m", CacheRule(lookback_blocks=20), ((np.inf, None),)) for second in (0, 1)]
        return Cache().serve(parts, requests)[1][3]

    assert (read(19), read(20)) == (2000, 0)
