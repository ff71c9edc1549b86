"""What `whatif`, the formula and a scenario say, against arithmetic and published figures."""

import pandas as pd
import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Returned, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter
from tests.logs.builders import usd
from tests.whatif.test_advice import talk


def pixel_run(path, calls=12, tool_s=2.15, model="claude-sonnet-4-6", ending=None):
    """Each call takes 1 s and writes 80 tokens, and each action returns a screenshot of 1,036 tokens and no text."""
    with RunWriter(path) as run:
        run.add(Variant("agent", origin="agent recording", tokens_basis="reported"))
        run.add(EpisodeStart(1, "agent"))
        for call in range(calls):
            tokens = Tokens(0, 1126 if call else 2500, 0, 2500 + 1126 * (call - 1) if call else 0, 80)
            start_s = call * (1 + tool_s)
            run.add(
                Span(
                    1,
                    call + 1,
                    "model",
                    start_s,
                    1,
                    "measured",
                    model=model,
                    tokens=tokens,
                    rates=Rates(3, 15, 0.3, 3.75, 6),
                )
            )
            if call < calls - 1:
                run.add(
                    Span(
                        1,
                        call + 1,
                        "act",
                        start_s + 1,
                        tool_s,
                        "inferred",
                        tool="computer",
                        returned=Returned(0, ((1024, 768),)),
                    )
                )
        run.add(EpisodeEnd(1, calls + (calls - 1) * tool_s, bool(ending), ending))
    return path


def test_the_formula_gives_the_worked_numbers():
    assert api.estimate(model_calls=25, latency_s=4, driver_s=28.8).time_s == 128.8
    assert api.price("claude-sonnet-4-6", input=1000, cache_write=2000, cache_read=30000, output=400) == 0.0255
    sizes = {"prefix_tokens": "2k", "observation_tokens": 1000, "output_tokens": 100}
    # The prompts are 3,000, 4,100 and 5,200 tokens.
    assert api.estimate(model_calls=3, latency_s=1, model="claude-sonnet-4-6", **sizes).cost_usd == usd(
        write=5200, read=7100, output=300
    )
    assert api.estimate(model_calls=3, latency_s=1, model="claude-sonnet-4-6", cache=False, **sizes).cost_usd == usd(
        input=12_300, output=300
    )
    with pytest.raises(api.InputError, match="latency_s is -3"):
        api.estimate(model_calls=1, latency_s=-3)


def test_a_pixel_agent_is_told_about_its_sleep_and_never_to_do_without_screenshots(tmp_path):
    result = api.whatif(pixel_run(tmp_path / "run.jsonl"), tasks_a_day=1000)
    first = result.data.ranking[0]
    measured = pd.read_csv(DATA / "suite" / "desktop.csv").query("group == 'held-out'")
    wait_s = (measured["settle_baseline_s"] + measured["settle_s"]).mean()
    assert (first.spelling, first.saves_s) == ("wait=settle", pytest.approx(11 * (2 - wait_s), abs=11 * 0.0005))
    assert f"{(measured['settle_s'] < measured['ready_s']).mean():.0%} of its looks" in first.assumption
    assert "display=" in first.how
    assert "no_screenshots" not in result.ranking.index
    assert not result.with_changes("no_screenshots").data.changes[0].applies
    assert result.data.month.saves_h == pytest.approx(first.saves_s * 30_000 / 3600)
    assert {"prompts", "cost_parts", "time"} <= set(result.charts)


def test_a_wait_replaces_the_sleep_in_the_run_and_in_its_scenario(tmp_path):
    run = pixel_run(tmp_path / "run.jsonl")
    scenario, time_s = api.calibrate(run), 12 + 11 * 2.15
    for seconds in (0.5, 2, 3):
        expected = pytest.approx(time_s + 11 * (seconds - 2))
        assert api.whatif(run, change=f"wait=fixed:{seconds}").after.time_s == expected
        assert api.report(scenario, wait=f"fixed:{seconds}").data.variants[0].time_s == expected


def test_another_model_brings_its_own_rule_for_images(tmp_path):
    # Gemini counts an image as 1,120 tokens, where Claude counts this one as 1,036. Call n holds n - 1 of them.
    scenario = api.calibrate(pixel_run(tmp_path / "run.jsonl"))
    own, other = (
        api.report(scenario, set=each).data.variants[0].tokens for each in ({}, {"model.name": "gemini-3.8-flash"})
    )
    assert (other.input + other.cache_read) - (own.cache_write + own.cache_read) == pytest.approx(66 * 84)
    pinned, named = (
        api.report("arc-vs-cua", set={"model.name": "gemini-3.8-flash", **each}).data.variants[1].cost_usd
        for each in ({"model.image_rule": "gemini-3"}, {})
    )
    assert named == pinned


def test_break_even_is_the_saving_over_what_one_more_call_takes(tmp_path):
    log = talk(tmp_path / "a.jsonl", [("click", 50, "ok"), ("snapshot", 1000, "a")] * 2)
    # Five calls of 3 s become five of 1.5 s. Those after the first have 1.5 s of tools between the four of them.
    assert api.whatif(log, change="latency=50%").break_even_calls == pytest.approx(7.5 / (1.5 + 1.5 / 4))
    assert api.whatif(log, change="latency=200%").break_even_calls == 0


def test_a_run_that_would_outgrow_the_window_gets_no_saving(tmp_path):
    result = api.whatif(pixel_run(tmp_path / "run.jsonl", calls=150), change="model=gpt-4o")
    grown = result.with_changes(["model=gpt-4o", "prefix=1000%"])
    assert (grown.after.cost_usd, grown.data.saves_usd, grown.break_even_calls) == (None, None, None)
    assert "beyond the 128,000" in grown.answer[0]


def test_a_sweep_has_no_figures_where_the_context_outgrows_the_window():
    scenario = {
        "task": {"actions": 1},
        "model": {"name": "gpt-4o", "latency_s": 1},
        "driver": {"observation_tokens": 10_000},
    }
    result = api.sweep(scenario, vary={"task.actions": [5, 11, 12, 20]})
    assert list(result.points["cost_usd"].isna()) == [False, False, True, True]
    assert any("window at 2 of 4 points" in warning for warning in result.warnings)


def test_the_break_even_of_a_success_rate_is_the_arithmetic_one():
    variants = {"quick": {"model": {"latency_s": 0.93}}, "sure": {"model": {"latency_s": 2}}}
    result = api.sweep({"task": {"actions": 4}, "variants": variants}, vary={"quick:task.success_rate": "0.1:1:10"})
    assert result.break_even["value"].item() == pytest.approx(0.465, abs=0.002)


def test_pruning_to_three_screenshots_costs_what_it_was_published_to():
    """OpenAdaptAI/openadapt-flow, benchmark/openemr: a mean run has 23.8 actions, 2,727 tokens of output and a fixed
    prompt of about 2,200. It reads 56,393 tokens from the cache, writes 131,780 and costs $0.552."""
    prices = {"input": 3, "output": 15, "cache_write": 3.75, "cache_read": 0.3}
    model = {"name": "claude-sonnet-5", "prices": prices, "latency_s": 1, "output_tokens": 2727 / 24.8}
    model |= {"prefix_tokens": 2200, "cache": {"keep_screenshots": 3}}

    def predicted(text_tokens):
        driver = {"screenshot": "1280x800", "observation_tokens": text_tokens}
        return api.report({"task": {"actions": 23.8}, "model": model, "driver": driver}).data.variants[0]

    def total(variant):
        return variant.tokens.input + variant.tokens.cache_write + variant.tokens.cache_read

    # The study does not give the text beside each screenshot. It is what the run's total of tokens leaves over. How
    # that total splits into reads and writes, which decides the cost, is the prediction.
    bare = total(predicted(0))
    found = predicted(round((56_393 + 131_780 - bare) / (total(predicted(1)) - bare)))
    assert found.tokens.cache_read == pytest.approx(56_393, rel=0.1)
    assert found.cost_usd == pytest.approx(0.552, rel=0.05)


def test_a_setting_that_can_have_no_effect_says_so():
    for key, value in (("model.cache.keep_screenshots", 1), ("driver.screenshot", False)):
        assert any(
            key in each and "changes nothing" in each for each in api.report("slow-app", set={key: value}).warnings
        )


def test_an_agent_that_was_ended_by_ctrl_c_has_its_time_and_cost(tmp_path):
    (variant,) = api.profile(pixel_run(tmp_path / "run.jsonl", calls=1, ending="interrupted")).data.variants
    assert (variant.failed, variant.time_s, variant.cost_usd) == (0, 1, usd(write=2500, output=80))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("keep_screenshot=3", "did you mean keep_screenshots"),
        ("batch", "give it a value, as in batch=3"),
        ("batch=0", "1 or more"),
        ("returns_state=yes", "takes no value"),
        ("cache_lifetime=7min", "5min or 1h"),
        ("model=house-7b", "no rates"),
        ("tools=50", "such as 50%"),
    ],
)
def test_a_change_that_is_misspelt_gets_its_remedy(tmp_path, cli, change, message):
    assert message in cli("whatif", pixel_run(tmp_path / "run.jsonl"), "--change", change, expect=2).stderr
