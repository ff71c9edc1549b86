from datetime import UTC, datetime

import pytest

from costmodel._models.listing import resolve_model
from costmodel._models.rates import modifiers_of
from costmodel._models.vendors import cache_rule

DAY = datetime(2026, 12, 25, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "modifiers", "input_rate"),
    [
        ("claude-sonnet-4-6[1m]", {}, 3),
        ("us.anthropic.claude-sonnet-4-6", {}, 3.3),
        ("bedrock/us.anthropic.claude-sonnet-4-6", {}, 3.3),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-6", {}, 3),
        ("claude-sonnet-4-6", {"provider": "aws.bedrock", "region": "us"}, 3.3),
        ("claude-sonnet-4-6", {"provider": "gcp.vertex_ai"}, 3),
        ("claude-sonnet-4-6", {"service_tier": "batch"}, 1.5),
        ("claude-opus-5", {"speed": "Fast"}, 10),
        ("openai/gpt-5.5", {"service_tier": "priority", "provider": "openai"}, 12.5),
        ("gpt-5.5", {"service_tier": "flex", "provider": "azure.ai.openai"}, 2.5),
        ("computer-use-preview", {}, 3),
        ("us.amazon.nova-pro-v1:0", {}, 0.8),
        ("models/gemini-2.5-flash", {}, 0.3),
    ],
)
def test_an_id_and_its_modifiers_give_the_vendors_rate(name, modifiers, input_rate):
    listing = resolve_model(name, DAY, modifiers_of(**modifiers))
    assert (listing.rates.input, listing.warnings) == (input_rate, ())


@pytest.mark.parametrize("choice", ["speed fast", "service_tier flex", "region us", "provider my-gateway"])
def test_a_modifier_without_rates_is_named(choice):
    listing = resolve_model("claude-sonnet-4-6", DAY, modifiers_of(**dict([choice.split()])))
    assert listing.rates.input == 3
    assert [choice in warning for warning in listing.warnings] == [True]


def test_a_providers_id_finds_the_makers_rules():
    assert cache_rule(resolve_model("us.anthropic.claude-sonnet-4-6").model_id).lifetime_s == 300
