"""What today's agents and instrumentors write. Dollars are worked out by hand from the vendors' list prices."""

import json

import pytest

from costmodel._logs.reading import read_paths
from tests.logs import test_codex as codex
from tests.logs.builders import (
    SONNET,
    ending,
    figures,
    model_usage,
    prompt,
    reply,
    save,
    split,
    stamp,
    streamed,
    streamed_result,
    usage,
    usd,
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def episode(path):
    (only,) = read_paths([path]).episodes.values()
    return only


BEGINNINGS = {
    "transcript": [prompt(0), reply(1, "a", input=10)],
    "stream": [streamed("a", input=10), ending(2, 1, 0.00003, input=10)],
    "rollout": [codex.start(0, "p"), codex.first_turn(0)],
}
HARMLESS = [
    {"type": "api-request-blob", "message": {"role": "user", "content": "go"}},
    {"type": "new", "timestamp": 5.5e300, "message": [1], "params": {"max_tokens": 99}},
    codex.line(9, "response_item", type="additional_tools", role="developer"),
    codex.line(9, "event_msg", type="new", model={"name": "m"}),
]


@pytest.mark.parametrize("name", BEGINNINGS)
def test_a_line_of_an_unknown_kind_is_damage_only_if_it_may_carry_usage(log, name):
    assert (figures(save(log, *BEGINNINGS[name], HARMLESS))["warnings"], episode(log).incomplete) == ("", False)
    assert episode(save(log, *BEGINNINGS[name], {"type": "new", "usage": usage(input=5)})).incomplete


def cost_state(cost, by_model):
    return {"type": "cost-state", "totalCostUSD": cost, "modelUsage": by_model}


def test_a_transcripts_own_bill_gives_its_side_calls_and_is_held_against_ours(log):
    state = cost_state(0.004, {SONNET: model_usage(input=1000), "claude-haiku-4-5": model_usage(input=1000)})
    variant = figures(save(log, prompt(0), reply(1, "a", input=1000), state))
    assert (variant["model_calls"], variant["cost_usd"]) == (1, pytest.approx(0.003 + 0.001))
    assert variant["breakdown"]["reported_bill"]["gap_usd"] == 0


@pytest.mark.parametrize("ended", [False, True])
def test_a_bill_of_only_part_of_a_transcript_is_passed_over(log, ended):
    state = cost_state(0.003, {SONNET: model_usage(input=1000)})
    lines = [prompt(0), reply(1, "a", input=1000), state, prompt(5), reply(6, "b", input=1000), *[state] * ended]
    variant = figures(save(log, lines))
    assert (variant["cost_usd"], variant["breakdown"]["reported_bill"]) == (usd(input=2000), None)


def test_a_fork_is_not_billed_for_the_totals_that_it_carries_on(log):
    copied = reply(1, "a") | {"requestSessionId": "parent"}
    state = cost_state(0.03, {SONNET: model_usage(input=10_000)})
    variant = figures(save(log, prompt(0), copied, prompt(5), reply(6, "b", input=1000), state))
    assert (variant["model_calls"], variant["cost_usd"], variant["warnings"]) == (1, usd(input=1000), "")


def test_two_results_with_the_same_running_total_are_billed_once(log):
    so_far = {SONNET: model_usage(input=3000, output=30)}
    results = [ending(n, 1, 0.00945, so_far, input=1000 * n, output=10 * n) for n in (1, 2)]
    variant = figures(save(log, streamed("a", input=1000), streamed("b", input=2000), results))
    assert (variant["cost_usd"], variant["warnings"]) == (usd(input=3000, output=30), "")


def test_a_region_that_only_the_totals_name_is_priced(log):
    totals = {"us.anthropic.claude-sonnet-4-6": model_usage(input=1000)}
    variant = figures(save(log, streamed("a", input=1000), ending(2, 1, 0.003, totals, input=1000)))
    assert variant["cost_usd"] == pytest.approx(0.003 * 1.1)


def test_a_streams_timestamps_split_its_time(log):
    lines = [(3, streamed("a", "click")), (8, streamed_result("a")), (10, streamed("b"))]
    result = ending(10, 9, 0) | {"time_to_request_ms": 1000}
    variant = figures(save(log, [line | {"timestamp": stamp(at_s)} for at_s, line in lines], result))
    assert (split(variant), variant["breakdown"]["by_tool"][0]["time_s"]) == ((10, 4, 5, 0, 1), 5)


@pytest.mark.parametrize(
    ("moment", "rate"),
    [("2026-12-15T07", 1.32), ("2026-12-15T05", 0.66), ("2026-12-19T07", 0.66), ("2026-08-03T07", 0.435)],
    ids=["peak", "off peak", "a Saturday", "before there were peak hours"],
)
def test_a_call_is_priced_at_its_own_hour(log, moment, rate):
    call = reply(0, "a", model="deepseek-v4-pro", input=100_000) | {"timestamp": f"{moment}:00:09Z"}
    assert figures(save(log, call))["cost_usd"] == pytest.approx(rate / 10)


def gemini(id, at_s, kind, **more):
    return {"id": id, "timestamp": stamp(at_s), "type": kind, **more}


def answered(id, at_s, tokens, **more):
    return gemini(id, at_s, "gemini", model="gemini-2.5-flash", tokens={"input": tokens, "output": 1}, **more)


HEADING = [{"sessionId": "s", "projectHash": "h"}, gemini("u", 0, "user")]


def test_geminis_tool_results_are_no_persons_turn(log):
    results = gemini("r", 6, "user", content=[{"functionResponse": {"id": "c", "response": {}}}])
    asked = answered("a", 3, 100, toolCalls=[{"id": "c", "name": "click", "timestamp": stamp(5)}])
    assert split(figures(save(log, HEADING, asked, results, answered("b", 9, 200)))) == (9, 6, 2, 0, 1)


def test_a_history_that_gemini_rewrites_is_not_called_again(log):
    history = [gemini("s", 7, "user"), gemini("t", 7, "gemini"), answered("a2", 7, 900)]
    variant = figures(save(log, HEADING, answered("a", 3, 900), {"$set": {"messages": history}}, answered("b", 9, 50)))
    assert (variant["model_calls"], split(variant), variant["warnings"]) == (2, (9, 5, 0, 0, 4), "")


def traced(log, *spans):
    """Each span is a name, a start, an end and its attributes."""
    records = [
        {"name": name, "start_time": stamp(start_s), "end_time": stamp(end_s), "attributes": attributes}
        | {"context": {"trace_id": f"0x{number}", "span_id": f"0x{number}"}}
        for number, (name, start_s, end_s, attributes) in enumerate(spans, 1)
    ]
    return save(log, records)


def counted(model=SONNET, **more):
    return {"gen_ai.request.model": model, "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 10} | {
        f"gen_ai.usage.{key}": count for key, count in more.items()
    }


@pytest.mark.parametrize(
    ("second", "calls"),
    [(("client", 1, 3), 1), (("framework", 1, 3), 2), (("client", 3, 7), 2)],
    ids=["another instrumentor", "calls side by side", "a later call"],
)
def test_two_instrumentors_spans_of_one_call_count_once(log, second, calls):
    variant = figures(traced(log, ("framework", 0, 4, counted()), (*second, counted())))
    assert (variant["model_calls"], variant["cost_usd"]) == (calls, usd(input=1000 * calls, output=10 * calls))


@pytest.mark.parametrize(
    "metadata",
    [
        {"anthropic": {"usage": usage(input=1000, write=5000, read=200)}},
        {"anthropic": {"cacheCreationInputTokens": 5000}},
        {"bedrock": {"usage": {"cacheWriteInputTokens": 5000}}},
    ],
)
def test_cache_writes_that_only_vercels_metadata_holds_are_billed(log, metadata):
    values = counted() | {"ai.usage.cachedInputTokens": 200, "ai.response.providerMetadata": json.dumps(metadata)}
    assert figures(traced(log, ("call", 0, 1, values)))["cost_usd"] == usd(input=1000, write=5000, read=200, output=10)


def test_tokens_that_only_the_total_shows_are_geminis_thinking_and_otherwise_unpriced(log):
    thinking = figures(traced(log, ("call", 0, 1, counted("gemini-2.5-flash", total_tokens=3010))))
    assert thinking["cost_usd"] == pytest.approx((1000 * 0.3 + 2010 * 2.5) / 1e6)
    assert episode(traced(log, ("call", 0, 1, counted(total_tokens=3010)))).spans[0].unpriced
