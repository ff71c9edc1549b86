from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._models.listing import resolve_model
from costmodel._models.rates import Buckets
from costmodel._models.vendors import cache_rule, image_rule

DAY = datetime(2026, 12, 25, tzinfo=UTC)


def test_the_worked_sonnet_call():
    rates = resolve_model("claude-sonnet-5-5", DAY).rates
    assert rates.usd(Buckets(100, 1000, 2000, 5000, 200)) == pytest.approx(0.0132)


@pytest.mark.parametrize(("tokens", "usd"), [(272_000, 2.72), (272_001, 5.44002)])
def test_a_tier_reprices_the_whole_call_once_input_is_above_its_start(tokens, usd):
    assert resolve_model("gpt-6-astra", DAY).rates.usd(Buckets(tokens, 0, 0, 0, 0)) == pytest.approx(usd)


def test_rates_follow_the_date():
    before, after = (resolve_model("gemini-3.8-flash", day).rates for day in (DAY, datetime(2027, 1, 2, tzinfo=UTC)))
    assert (after.input, after.output) == (2 * before.input, 2 * before.output)


@given(
    st.sampled_from(["claude-sonnet-5-5", "claude-sonnet-4-5", "gpt-6-astra", "gemini-3.8-flash", "deepseek-v3.2"]),
    st.builds(Buckets, *[st.integers(0, 120_000)] * 5),
)
def test_a_bill_equals_that_of_genai_prices(model, tokens):
    usage = Usage(
        input_tokens=sum(tokens[:4]),
        cache_write_tokens=tokens.cache_write + tokens.cache_write_1h,
        cache_write_1h_tokens=tokens.cache_write_1h,
        cache_read_tokens=tokens.cache_read,
        output_tokens=tokens.output,
    )
    expected = calc_price(usage, model, genai_request_timestamp=DAY).total_price
    assert resolve_model(model, DAY).rates.usd(tokens) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        *(
            (model, size, tokens)
            for size, pair in {
                (200, 200): (64, 64),
                (1000, 1000): (1296, 1296),
                (1920, 1080): (1560, 2691),
                (2000, 1500): (1564, 3888),
                (3840, 2160): (1560, 4784),
            }.items()
            for model, tokens in zip(("claude-sonnet-4-5", "claude-sonnet-5-5"), pair, strict=True)
        ),
        ("claude-opus-4-7", (1080, 1920), 2691),
        ("anthropic/claude-opus-4.7", (1920, 1080), 2691),
        ("claude-3-5-sonnet", (1920, 1080), 1560),
        ("gpt-6-astra", (1024, 1024), 1229),
        ("gpt-5.4", (2048, 2048), 3000),
        ("gpt-6-astra", (2880, 1800), 6156),
        ("gpt-5.5", (3456, 2234), 9072),
        ("gpt-5.4", (4096, 512), 2458),
        ("gpt-4o", (1024, 1024), 765),
        ("gpt-4o", (2048, 4096), 1105),
        ("gpt-5.1", (1024, 1024), 630),
        ("gemini-3.8-flash", (1920, 1080), 1120),
    ],
)
def test_image_tokens_are_the_vendors_own(model, size, tokens):
    assert image_rule(model).count(*size) == tokens


@pytest.mark.parametrize(
    ("model", "min_tokens", "lifetime_s", "free_writes"),
    [
        ("claude-sonnet-5-5", 512, 300, False),
        ("claude-opus-5", 512, 300, False),
        ("claude-sonnet-5", 1024, 300, False),
        ("claude-opus-4-7", 2048, 300, False),
        ("claude-haiku-4-5", 4096, 300, False),
        ("gpt-6-astra", 1024, 1800, False),
        ("gpt-5.1", 1024, 1800, True),
        ("gpt-5.5", 1024, 1800, True),
        ("gpt-4o", 1024, 300, True),
        ("claude-opus-4-8", 1024, 300, False),
        ("claude-fable-5-1", 512, 300, False),
        ("gemini-3.8-flash", 4096, None, True),
    ],
)
def test_cache_rules_are_the_vendors_own(model, min_tokens, lifetime_s, free_writes):
    rule = cache_rule(model)
    assert (rule.min_tokens, rule.lifetime_s, rule.free_writes) == (min_tokens, lifetime_s, free_writes)


def test_a_missing_cache_rate_is_said_aloud():
    warnings = api.report("arc-vs-cua", set={"model.name": "deepseek-v3.2"}).warnings
    assert any("no cache_read rate" in warning and "model.prices.cache_read" in warning for warning in warnings)


def test_a_scenario_without_rates_has_an_unknown_cost_not_a_zero_one():
    result = api.report({"task": {"actions": 1}, "model": {"latency_s": 1, "output_tokens": 5}})
    assert result.to_dict()["variants"][0]["cost_usd"] is None
    assert "the cost is unknown" in result.warnings[0]


def test_sizes_that_are_not_given_do_not_pass_for_zero_in_silence():
    result = api.report({"task": {"actions": 1}, "model": {"latency_s": 1, "name": "claude-sonnet-5-5"}})
    assert "model.output_tokens, model.prefix_tokens, driver.observation_tokens" in result.warnings[0]


def test_a_cache_lifetime_that_no_vendor_prices_is_warned_of():
    result = api.report("slow-app", set={"model.cache.lifetime_s": "24h"}, episodes=5)
    assert "lasts over 3600 s" in result.warnings[0]


def test_an_unknown_model_is_an_error_with_a_suggestion():
    with pytest.raises(api.InputError, match="did you mean claude-sonnet-5-5"):
        api.report("arc-vs-cua", set={"model.name": "claude-sonet-5-5"})


def test_an_image_without_a_rule_is_estimated_by_area_with_a_warning():
    result = api.report("arc-vs-cua", set={"task.actions": 0, "driver.screenshot": "700x892", "model.image_rule": None})
    assert result.variants.loc["arc", "tokens.cache_write"] == 1300 + 832
    assert "no image rule" in result.warnings[0]
