"""Public logs. The dollars are ccusage 20.0.24's, or for a stream its own."""

import pytest

from tests.logs.builders import counts, figures, real_logs, split


@pytest.mark.parametrize(
    ("path", "tokens", "cost_usd"),
    [
        ("claude-transcript/cache-rebuilds.jsonl", (249, 147_321, 1_053_950, 13_447), 0.35703),
        ("claude-transcript/human-waits.jsonl", (146, 46_447, 1_572_307, 2_359), 1.31033),
        ("claude-transcript/parallel-children.jsonl", (1_233, 83_206, 218_536, 2_301), 0.42953),
        ("claude-stream/playwright-mcp.jsonl", (6_095, 59_466, 1_938_229, 5_807), 1.496507),
        ("claude-stream/child-agent.jsonl", (555, 18_481, 65_110, 644), 0.117524),
        ("codex/repeated-counters.jsonl", (95_367, 0, 998_656, 7_945), 0.60726),
        ("codex/family", (31_102, 0, 85_888, 1_201), 0.11724),
    ],
)
def test_tokens_and_dollars_match_and_the_timeline_adds_up(path, tokens, cost_usd):
    variant = figures(real_logs() / path)
    time_s, *parts = split(variant)
    assert (variant["episodes"], counts(variant)) == (1, tokens)
    assert variant["cost_usd"] == pytest.approx(cost_usd, abs=5e-6)
    assert sum(parts) == pytest.approx(time_s)
    assert sum(row["cost_usd"] for row in variant["breakdown"]["by_model"]) == pytest.approx(cost_usd, abs=5e-6)


@pytest.mark.parametrize(
    ("path", "calls", "tokens"),
    [
        ("codex/count-before-response.jsonl", 19, (133_698, 0, 136_832, 12_551)),
        ("codex-exec/commands.jsonl", None, (2_381, 0, 28_288, 205)),
        ("gemini-cli/session.jsonl", 6, (153_635, 0, 48_951, 4_293)),
        ("otlp/openinference.json", 1, (629, 0, 0, 19)),
        ("jaeger/nested-usage.json", 2, (1_984, 0, 1_792, 130)),
        ("atif/openhands.json", 2, (220, 0, 0, 80)),
    ],
)
def test_calls_and_tokens_of_the_other_formats(path, calls, tokens):
    variant = figures(real_logs() / path)
    assert (variant["model_calls"], counts(variant)) == (calls, tokens)


def test_cache_rebuilds():
    variant = figures(real_logs() / "claude-transcript/cache-rebuilds.jsonl")
    losses, buckets = variant["breakdown"]["cache_losses"], variant["breakdown"]["by_bucket"]
    assert (variant["model_calls"], losses["count"], losses["reads_fell"]) == (39, 15, 9)
    assert next(round(row["share"], 2) for row in buckets if row["bucket"] == "cache_write") == 0.52


def test_times_and_calls():
    logs = real_logs()
    assert figures(logs / "claude-transcript/human-waits.jsonl")["human_s"] > 12_800
    assert figures(logs / "claude-transcript/parallel-children.jsonl")["time_s"] == pytest.approx(22, abs=0.5)
    assert figures(logs / "claude-stream/child-agent.jsonl")["time_s"] == 13.853
    playwright = figures(logs / "claude-stream/playwright-mcp.jsonl")
    assert (playwright["model_calls"], playwright["time_s"]) == (51, 278.026)


def test_eighty_browser_runs_report_too_low_a_bill():
    variant = figures(real_logs() / "claude-stream/chrome-devtools-mcp")
    bill = variant["breakdown"]["reported_bill"]
    assert (variant["episodes"], round(variant["time_s"], 3), round(bill["reported_usd"], 5)) == (80, 22.684, 0.17185)
    assert variant["cost_usd"] == pytest.approx(0.17185 + variant["cache_write_1h_tokens"] * (6 - 3.75) / 1e6, abs=1e-5)
    assert [(each["episodes"], "five-minute rate" in each["cause"]) for each in bill["causes"]] == [(80, True)]


def test_a_fork_and_nested_spans_count_once():
    assert sum(counts(figures(real_logs() / "codex/fork.jsonl"))) == 90_861
    spans = figures(real_logs() / "otlp/nested-usage.json")
    assert (spans["model_calls"], counts(spans)) == (2, (4_648, 0, 0, 129))
