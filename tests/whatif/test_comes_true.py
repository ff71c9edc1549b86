"""A what-if comes true, on a real recording against a server that bills by the vendors' rules."""

import json

import pytest

from costmodel import api
from tests.whatif.trials import ON_OPENAI, PRUNED, TRIALS, recorded


@pytest.fixture(scope="module")
def folder(tmp_path_factory, warm):
    return tmp_path_factory.mktemp("trials")


def without_parts(path):
    """As a run from before parts were stored, or a log."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    bare = path.with_suffix(".bare.jsonl")
    bare.write_text(
        "".join(json.dumps({key: value for key, value in line.items() if key != "prompt"}) + "\n" for line in lines)
    )
    return bare


def evenly_timed(path):
    """Each call and each tool takes 1 s, so that the machine's load has no say."""
    records, now_s = [json.loads(line) for line in path.read_text().splitlines()], 0
    for each in records:
        if each["type"] == "span":
            each["start_s"], each["duration_s"], now_s = now_s, 1, now_s + 1
        elif each["type"] == "episode_end":
            each["wall_s"], now_s = now_s, 0
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


@pytest.mark.parametrize(("changes", "settings", "made"), TRIALS, ids=[" ".join(changes) for changes, _, _ in TRIALS])
def test_the_predicted_cost_is_within_three_percent_of_the_changed_agents(folder, changes, settings, made):
    predicted = api.whatif(recorded(folder, settings), change=changes).data
    (real,) = api.profile(recorded(folder, settings | made)).data.variants
    assert [each.applies for each in predicted.changes] == [True] * len(changes)
    assert (predicted.parts, predicted.cache_check.error) == ("recorded", pytest.approx(0, abs=0.01))
    assert predicted.after.cost_usd == pytest.approx(real.cost_usd, rel=0.03)
    assert predicted.after.model_calls == real.model_calls


@pytest.mark.parametrize(
    ("change", "settings", "made"),
    [("keep_screenshots=3", {}, PRUNED), ("keep_screenshots=all", PRUNED, {"keep_screenshots": None})],
)
def test_a_run_without_parts_has_them_rebuilt_and_says_so(folder, change, settings, made):
    predicted = api.whatif(without_parts(recorded(folder, settings)), change=change)
    (real,) = api.profile(recorded(folder, settings | made)).data.variants
    assert predicted.after.cost_usd == pytest.approx(real.cost_usd, rel=0.03)
    assert "rebuilt from its usage" in " ".join(predicted.render().split())


def test_the_images_own_what_the_agent_without_them_does_not_pay(folder):
    seeing, blind = (api.profile(recorded(folder, each)).data.variants[0] for each in ({}, {"screenshot": None}))
    assert seeing.cost_parts.images == pytest.approx(seeing.cost_usd - blind.cost_usd, rel=0.01)
    assert (seeing.breakdown.looks.count, seeing.breakdown.looks.unchanged) == (16, 0)


def test_a_miss_that_a_clock_caused_goes_with_the_clock(folder, tmp_path):
    # This vendor finds nothing of a prompt whose system prompt differs, not even the tools before it.
    records = [json.loads(line) for line in recorded(folder, ON_OPENAI | {"clock": True}).read_text().splitlines()]
    for tokens in (each["tokens"] for each in records if "tokens" in each):
        tokens["input"] += tokens.pop("cache_read", 0)
    (path := tmp_path / "missed.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    predicted = api.whatif(path, change=["stable_prefix", "results=50%"]).after.cost_usd
    (real,) = api.profile(recorded(folder, ON_OPENAI | {"clock": False, "screen_bytes": 1200})).data.variants
    assert predicted == pytest.approx(real.cost_usd, rel=0.03)


def test_no_advice_is_given_that_the_agent_cannot_follow(folder, tmp_path):
    # Its results have no text to cut, and its episodes begin alike but are an hour apart.
    records = [json.loads(line) for line in recorded(folder, {"screen_bytes": 0}).read_text().splitlines()]
    first = next(each["tokens"] for each in records if "tokens" in each)
    next(each for each in records if "tokens" in each and each["episode"] == 2)["tokens"] = first
    for hour, start in enumerate(each for each in records if each["type"] == "episode_start"):
        start["date"] = f"2026-01-01T0{hour}:00:00Z"
    (path := tmp_path / "apart.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    result = api.whatif(path)
    assert not {"results", "shared_prefix"} & {each.change for each in result.data.ranking}
    assert "the same prompt already" in result.with_changes("shared_prefix").data.changes[0].assumption


def test_compare_says_whether_the_saving_came_true(tmp_path, cli):
    # The first episode of each side finds the cache empty, so a narrow interval takes a few more than two.
    before, after = (evenly_timed(recorded(tmp_path, each, repeat=5)) for each in (PRUNED, {"keep_screenshots": None}))
    came_true = api.compare(before, after, on="cost", expect="keep_screenshots=all").data.expected
    assert (came_true.came_true, came_true.measures[1].outcome) == (True, "came true")
    never_made = ["--expect", "keep_screenshots=all", "--expect", "prefix=0%", "--expect", "results=0%"]
    printed = cli("compare", before, after, "--on", "cost", *never_made).stdout
    assert "fell short in cost" in " ".join(printed.split())


def test_a_calibrated_scenario_keeps_the_screenshots_and_the_pruning(folder):
    pruned, whole = recorded(folder, PRUNED), recorded(folder, {"keep_screenshots": None})
    scenario = api.calibrate(pruned)
    for settings, run in (({}, pruned), ({"model.cache.keep_screenshots": None}, whole)):
        predicted = api.report(scenario, set=settings).data.variants[0]
        assert predicted.cost_usd == pytest.approx(api.profile(run).data.variants[0].cost_usd, rel=0.05)
