"""The shapes are those of each vendor's SDK. The expected counts are worked out by hand."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel._models.rates import Modifiers, Tokens
from costmodel._models.usage import ONLY_IN_TOTAL, Charge, anthropic_usage, gemini_usage, openai_usage

COUNT = st.integers(0, 10**6)


@given(COUNT, COUNT, COUNT, COUNT)
def test_every_wire_format_gives_the_same_buckets_for_the_same_call(fresh, read, said, thought):
    prompt, output = fresh + read, said + thought
    details = {"cached_tokens": read}
    reports = [
        (anthropic_usage, {"input_tokens": fresh, "cache_read_input_tokens": read, "output_tokens": output}),
        (openai_usage, {"prompt_tokens": prompt, "prompt_tokens_details": details, "completion_tokens": output}),
        (openai_usage, {"input_tokens": prompt, "input_tokens_details": details, "output_tokens": output}),
        (openai_usage, {"input_tokens": prompt, "cached_input_tokens": read, "output_tokens": output}),
        (
            gemini_usage,
            {
                "promptTokenCount": prompt,
                "cachedContentTokenCount": read,
                "candidatesTokenCount": said,
                "thoughtsTokenCount": thought,
            },
        ),
    ]
    for parse, report in reports:
        assert parse(report).tokens == Tokens(fresh, 0, 0, read, output)
        assert parse(json.dumps(report).encode()) == parse(report)


@pytest.mark.parametrize("parse", [anthropic_usage, openai_usage, gemini_usage])
def test_no_counts_are_unknown_and_not_zero(parse):
    assert [parse(each) for each in (None, {}, b"null", b"{}")] == [None] * 4


def test_the_context_is_one_iteration_and_the_others_are_charged_beside_it():
    iterations = [
        {"type": "compaction", "input_tokens": 9000, "output_tokens": 70},
        {"type": "message", "input_tokens": 100, "output_tokens": 5},
        {"type": "advisor_message", "model": "big", "input_tokens": 300, "output_tokens": 40},
        {"type": "message", "input_tokens": 150, "output_tokens": 6},
    ]
    usage = anthropic_usage({"input_tokens": 250, "output_tokens": 11, "iterations": iterations})
    assert usage.tokens == Tokens(150, output=6)
    assert set(usage.charges) == {
        Charge("compaction", Tokens(9000, output=70)),
        Charge("advisor", Tokens(300, output=40), "big"),
        Charge("iteration", Tokens(100, output=5)),
    }
    assert anthropic_usage({"input_tokens": 100, "output_tokens": 1}).fullest(usage) == usage


def test_a_count_that_is_not_understood_is_named_unless_it_is_zero():
    report = {"input_tokens": 1, "output_tokens": 1, "a": 0, "b": 7, "d": "word"}
    report["server_tool_use"] = {"web_search_requests": 2, "c": 1}
    usage = anthropic_usage(json.dumps(report).encode())
    assert (usage.unknown, usage.web_searches) == (("b", "server_tool_use.c"), 2)


def test_reasoning_that_only_the_total_shows_is_output():
    report = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 45}
    assert openai_usage(report).extras == ((ONLY_IN_TOTAL, 30),)
    assert openai_usage(report | {"completion_tokens_details": {"reasoning_tokens": 30}}).tokens.output == 35


def test_the_standard_choices_are_no_modifiers():
    standard = {"input_tokens": 1, "speed": "standard", "service_tier": "standard", "inference_geo": "not_available"}
    assert anthropic_usage(standard | {"output_tokens": 1}).modifiers is None
    assert anthropic_usage(standard | {"output_tokens": 1, "inference_geo": "xxx xxxx"}).modifiers is None
    flex = gemini_usage({"prompt_token_count": 1, "candidates_token_count": 1, "traffic_type": "ON_DEMAND_FLEX"})
    assert flex.modifiers == Modifiers(service_tier="flex")
