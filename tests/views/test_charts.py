import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._profile.lanes import COLUMNS, lanes_of
from costmodel._show.inputs import input_label, input_unit
from costmodel._show.vega import as_vega
from costmodel._trace.records import Episode, EpisodeStart, Span, Variant
from tests.logs.builders import prompt, reply, result, save

DEMO = DATA / "runs" / "demo-browser.jsonl"
PRICES = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}
LATE = {"task": {"actions": 4}, "model": {"latency_s": 3, "prices": PRICES}, "app": {"ready_s": 0.5}}


def rows(chart, mark):
    return [row for layer in chart.layers if layer.mark == mark for row in layer.rows]


def lengths(chart, name):
    """Of the boxes in a row, summed by series."""
    found = {}
    for box in rows(chart, "box"):
        if chart.y.names[round((box.y + box.y2) / 2)] == name:
            found[box.series] = found.get(box.series, 0) + box.x2 - box.x
    return found


def texts(chart):
    return [row.text for row in rows(chart, "text")]


@pytest.fixture(scope="module")
def results():
    return {
        "report": api.report("arc-vs-cua"),
        "race": api.report(LATE, set={"app.ready_s": {"uniform": [0, 1]}}, wait="fixed:0.75"),
        "sweep": api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:11", "model.latency_s": "1:5:3"}),
        "tune": api.tune(LATE, policy="fixed"),
        "profile": api.profile(DEMO),
        "calibrate": api.calibrate(DEMO),
        "validate": api.validate(DEMO),
        "compare": api.compare(DATA / "runs" / "regress" / "cua-0.34-to-0.37.jsonl"),
        "score": api.score("hunch"),
    }


def test_each_result_offers_the_charts_that_it_has_something_for(results):
    assert {name: " ".join(each.charts) for name, each in results.items()} == {
        "report": "time cost timeline cost_growth time_sensitivity cost_sensitivity",
        "race": "time time_spread timeline reaction wait_curve time_sensitivity",
        "sweep": "time cost time:model.latency_s cost:model.latency_s time_sensitivity cost_sensitivity",
        "tune": "policies wait_curve",
        "profile": "time cost cost_parts prompts timeline cost_growth reaction",
        "calibrate": "time cost",
        "validate": "time cost model_calls",
        "compare": "ratio calls",
        "score": "scores disturbance cost_frontier",
    }


def test_the_seconds_and_dollars_are_those_of_the_worked_example(results):
    time, cost = (results["report"]._chart(name) for name in ("time", "cost"))
    assert lengths(time, "cua") == pytest.approx({"Agent": 21 * 3, "Acting": 10 * 1.109, "Observing": 10 * 0.15})
    dollars = {"Cache write": 15_800 * 2.5e-6, "Cache read": 243_250 * 0.2e-6, "Output": 1650 * 10e-6}
    assert lengths(cost, "arc") == pytest.approx(dollars)
    assert texts(time) == ["35.15 s", "75.59 s", "59.84 s", "44.09 s"]


def test_what_a_dearer_tier_adds_is_a_part_of_its_own():
    prices = {"input": 2, "output": 10, "tiers": [{"above_tokens": 500, "input": 4, "output": 10}]}
    model = {"latency_s": 1, "prefix_tokens": 1000, "prices": prices, "cache": {"enabled": False}}
    chart = api.report({"task": {"actions": 0}, "model": model})._chart("cost")
    assert lengths(chart, "scenario") == pytest.approx({"Uncached input": 0.002, "Long-prompt rates": 0.002})


def test_an_unknown_cost_is_not_drawn_as_zero():
    variants = {"priced": {"model": {"prices": PRICES}}, "unpriced": None}
    report = api.report({"task": {"actions": 1}, "model": {"latency_s": 1, "output_tokens": 50}, "variants": variants})
    assert texts(report._chart("cost"))[1] == "unknown"


def test_cost_grows_to_the_worked_total(results):
    ends = {dot.series: (dot.x, dot.y) for dot in rows(results["report"]._chart("cost_growth"), "dot")}
    assert ends["arc"] == pytest.approx((11, 0.104650))
    assert ends["cua"] == pytest.approx((21, 0.195684))


def test_the_spread_of_a_uniform_latency_has_its_percentiles():
    chart = api.report({"task": {"actions": 0}, "model": {"latency_s": {"uniform": [0, 10]}}})._chart("time_spread")
    (box,), (whisker, median) = rows(chart, "box"), rows(chart, "stroke")
    assert (whisker.x, box.x, median.x, box.x2, whisker.x2) == pytest.approx((0.5, 2.5, 5, 7.5, 9.5), abs=0.2)


def test_a_few_episodes_are_shown_one_by_one(tmp_path):
    for seconds in (2, 3, 7):
        save(tmp_path / f"{seconds}.jsonl", prompt(0), reply(seconds, f"m{seconds}", input=10))
    profile = api.profile(tmp_path)
    chart = profile._chart("time_spread")
    assert (sorted(dot.x for dot in rows(chart, "dot")), rows(chart, "box")) == ([2, 3, 7], [])
    assert lengths(profile._chart("timeline"), "Agent") == {"Agent": 3}


def test_a_wait_is_too_soon_as_often_as_the_app_is_slower(results):
    chart = results["race"]._chart("reaction")
    assert lengths(chart, "fixed:0.75") == {"Wait": 0.75}
    assert rows(chart, "diamond")[0].x == pytest.approx(0.5, abs=0.04)
    assert int(texts(chart)[0].removesuffix("% too soon")) == pytest.approx(25, abs=3)


def test_a_measured_race_shows_where_arc_gave_up(results):
    chart = results["profile"]._chart("reaction")
    early = [name for name, text in zip(chart.y.names, texts(chart), strict=True) if text and name.startswith("arc")]
    assert early == ["arc: 3. 800 ms", "arc: 4. change, then dialog"]


def test_the_best_fixed_wait_ends_as_the_app_is_ready():
    chart = api.report(LATE)._chart("wait_curve")
    ((best,), none) = rows(chart, "ring"), rows(chart, "line")[0]
    assert (best.x, best.y) == (0.5, 5 * 3 + 4 * 0.5)
    assert (none.x, none.y) == (0, 9 * 3)


def test_the_curve_of_tune_marks_its_answer_and_no_other_wait(results):
    chart, (best,) = results["tune"]._chart("wait_curve"), results["tune"].best.values()
    assert not rows(chart, "ring")
    level = next(rule for rule in rows(chart, "rule") if rule.series == f"The best wait: {best}")
    assert level.y == pytest.approx(5 * 3 + 4 * float(best.removeprefix("fixed:")))


def test_a_sweep_marks_its_break_even_and_holds_the_other_axis(results):
    cost, time = (results["sweep"]._chart(name) for name in ("cost", "time"))
    assert [rule.x for rule in rows(cost, "rule")] == pytest.approx([0.4], abs=1e-3)
    cua = {point.x: point.y for point in rows(time, "line") if point.series == "cua"}
    assert (cua[0], cua[0.5], cua[1]) == pytest.approx((44.09, 59.84, 75.59))
    assert "Model latency is held at 3" in time.note


def test_an_input_matters_by_its_share_of_the_time(results):
    swings = lengths(results["report"]._chart("time_sensitivity"), "Model latency")
    assert swings["arc"] == pytest.approx(0.4 * 33 / 35.146)


def test_predictions_stand_beside_their_measurements(results):
    assert lengths(results["validate"]._chart("model_calls"), "none") == {"Predicted": 8, "Measured": 8}


def test_the_ratio_is_drawn_with_its_interval_against_the_margin(results):
    chart = results["compare"]._chart("ratio")
    (interval,), (margin,) = rows(chart, "stroke"), rows(chart, "band")
    assert ((interval.x, interval.x2), margin.x2) == (results["compare"].interval, 1.05)


def test_a_score_has_its_wilson_interval():
    intervals = [(row.x, row.x2) for row in rows(api.score("driver-bench")._chart("scores"), "stroke")]
    assert pytest.approx((0.4220, 0.7149), abs=1e-4) in intervals


def test_the_frontier_rings_the_unbeaten_and_keeps_its_labels_apart():
    chart = api.score("cua-speedrun")._chart("time_frontier")
    ringed = {ring.tip["Variant"] for ring in rows(chart, "ring")}
    assert ringed == {"Astra xhigh", "Gemini 3.8 Flash low", "Astra low", "Opus 5 low"}
    labels = {label.text: label for label in rows(chart, "text")}
    assert (labels["1"].x, labels["2"].x) == (126.8, 127.1)
    assert abs(labels["1"].y - labels["2"].y) > 0.03


def test_the_frontier_names_a_variant_that_it_cannot_place():
    chart = api.score(DATA / "runs" / "drivers" / "calculator-delivery.jsonl")._chart("time_frontier")
    assert "Left out, with no success or no figure: cua-foreground/none." in chart.note


def test_a_timeline_marks_each_stale_look(results):
    chart = results["profile"]._chart("timeline")
    assert [chart.y.names[round(flag.y)] for flag in rows(chart, "flag")] == ["none: device"] * 3 + ["arc: device"] * 2


def test_ten_thousand_steps_are_drawn_in_few_marks_and_can_be_opened_up(tmp_path):
    steps = [[reply(4 * step + 3, f"m{step}", "Bash"), result(4 * step + 4, f"m{step}")] for step in range(10_000)]
    profile = api.profile(save(tmp_path / "long.jsonl", prompt(0), *steps))
    boxes = rows(profile._chart("timeline"), "box")
    area = {"Agent": 0, "Acting": 0}
    for box in boxes:
        area[box.series] += (box.x2 - box.x) * (box.y - box.y2) / 0.6
    assert len(boxes) == 2 * COLUMNS
    assert area == pytest.approx({"Agent": 30_000, "Acting": 10_000})
    assert lengths(profile._chart("timeline", steps=(11, 20)), "Agent") == {"Agent": 30}


@given(st.lists(st.tuples(st.sampled_from(["act", "wait"]), st.integers(0, 50), st.integers(1, 20)), min_size=1))
def test_overlapping_spans_fill_a_lane_once(spans):
    many = [Span(1, 1, kind, start, length, "measured") for kind, start, length in spans] * math.ceil(601 / len(spans))
    shares = lanes_of(Variant("v"), Episode(EpisodeStart(1, "v"), many)).shares
    busy = {second for _, start, length in spans for second in range(start, start + length)}
    assert sum(each.share * (each.end_s - each.start_s) for each in shares) == pytest.approx(len(busy), abs=1e-3)
    assert max(each.high for each in shares) <= 1 + 1e-9


def test_a_kind_of_time_or_token_keeps_one_colour_of_its_own(results):
    colours = {}
    for each in (results["report"], results["race"], results["profile"]):
        for name in {"time", "cost", "timeline"} & set(each.charts):
            for series, (colour, _) in each._chart(name).series().items():
                assert colours.setdefault(series, colour) == colour
    assert len(set(colours.values())) == len(colours) > 7


def test_every_number_axis_has_a_title_and_no_label_is_a_key(results):
    for name in ("report", "race", "sweep", "validate", "score"):
        for chart in results[name]._every_chart().values():
            assert all(axis.title or axis.names for axis in (chart.x, chart.y))
            assert "_" not in " ".join([chart.title, chart.x.title, chart.y.title, chart.note, *chart.y.names])


def test_both_renderers_draw_the_same_boxes(results):
    chart, axes = results["report"]._chart("time"), results["report"].plot("time").axes[0]
    drawn = [path.vertices[:2, 0] for collection in axes.collections for path in collection.get_paths()]
    layer = as_vega(chart)["layer"][0]
    assert np.allclose(sorted(map(tuple, drawn)), sorted((box["x"], box["x2"]) for box in layer["data"]["values"]))
    assert list(axes.get_xlim()) == layer["encoding"]["x"]["scale"]["domain"]
    assert [tip["title"] for tip in layer["encoding"]["tooltip"]] == ["Variant", "Part", "Amount", "Share"]


def test_every_kind_of_mark_is_valid_vega_lite(results):
    from altair import LayerChart

    specs = [as_vega(chart) for each in results.values() for chart in each._every_chart().values()]
    json.dumps(specs, allow_nan=False)
    layers = {str(layer["mark"]): layer for spec in specs for layer in spec["layer"]}
    LayerChart.validate(specs[0] | {"layer": [layer | {"data": {"values": []}} for layer in layers.values()]})


def test_a_result_with_its_charts_can_be_pickled(results):
    names = results["report"].charts
    assert pickle.loads(pickle.dumps(results["report"])).charts == names


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tim", {}, "no such chart. Its charts: time, cost"),
        ("time_spread", {}, "nothing to show"),
        ("time", {"episode": 1}, "leave it out"),
        ("timeline", {"episode": 99}, "episode is 99"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(results, name, options, message):
    with pytest.raises(api.InputError, match=message):
        results["profile"].plot(name, **options)


@pytest.mark.parametrize(
    ("key", "label", "unit"),
    [
        ("model.latency_s.p95", "Model latency (95th percentile)", "s"),
        ("model.tokens_per_s", "Output speed", "tokens a second"),
        ("model.cache.lifetime_s", "Cache lifetime", "s"),
        ("task.steps.2.ready_s", "Step 2: app ready after", "s"),
        ("model.prices.cache_read", "Cache read price", "USD a million tokens"),
    ],
)
def test_an_input_has_a_plain_name_and_a_unit(key, label, unit):
    assert (input_label(key), input_unit(key)) == (label, unit)
