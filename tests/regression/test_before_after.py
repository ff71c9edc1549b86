"""`compare` on logs and on recordings of an agent."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from costmodel import api
from costmodel._compare.ratio import ratio_of_means
from costmodel._compare.samples import Sample
from costmodel._compare.sides import Side, matched
from costmodel._compare.verdict import judge
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Span, Tokens, Trace, Variant
from costmodel._trace.run_file import RunWriter

TIMES = st.lists(st.integers(1, 10_000).map(lambda ms: ms / 1000), min_size=3, max_size=10, unique=True)
TASKS = {"login": 10, "search": 40, "checkout": 200}


def recording(path, clicks_s, output=1000, failed=(), uncounted=(), name="agent"):
    """Each episode is a model call of 2 s, at $10 for a million tokens of output, and a click."""
    with RunWriter(path) as run:
        run.add(Variant(name, origin="agent recording", rates=Rates(input=1, output=10), tokens_basis="reported"))
        for number, click_s in enumerate(clicks_s, 1):
            tokens = None if number in uncounted else Tokens(10_000, output=output + number)
            run.add(EpisodeStart(number, name, launch=1))
            run.add(Span(number, 1, "model", 0, 2, "measured", tokens=tokens))
            run.add(Span(number, 1, "act", 2, click_s, "measured", tool="click"))
            run.add(EpisodeEnd(number, 2 + click_s, number in failed))
    return path


def log(path, seconds):
    """What `claude -p --output-format stream-json` prints for one model call."""
    usage, name = {"input_tokens": 1000, "output_tokens": round(seconds * 10)}, f"{path.parent}{path.stem}"
    message = {"id": name, "role": "assistant", "model": "claude-sonnet-4-6", "content": [], "usage": usage}
    times = dict.fromkeys(("duration_ms", "duration_api_ms"), round(seconds * 1000))
    lines = [
        {"type": "system", "subtype": "init", "session_id": name, "model": "claude-sonnet-4-6"},
        {"type": "assistant", "session_id": name, "message": message},
        {"type": "result", "subtype": "success", "session_id": name, "is_error": False, "usage": usage, **times},
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, lines)) + "\n")


def logs(folder, factor, pattern="{task}-run{run}.jsonl", runs=(1, 2, 3), tasks=TASKS):
    for task in tasks:
        for run in runs:
            log(folder / pattern.format(task=task, run=run), TASKS[task] * factor * (0.98, 1, 1.02)[run % 3])
    return folder


def measures(result):
    return result.to_frame().set_index("measure")


@given(TIMES, TIMES)
def test_the_error_is_welchs_for_one_task_and_the_paired_t_tests_for_pairs(before, after):
    def relative(values):
        return np.array(values) / np.mean(values)

    ours, theirs = (
        ratio_of_means([(before, after)]),
        stats.ttest_ind(relative(after) + 1, relative(before), equal_var=False),
    )
    assert (ours.ratio, ours.error) == pytest.approx((np.mean(after) / np.mean(before), 1 / theirs.statistic))
    assert ours.freedom == pytest.approx(min(theirs.df, len(before) - 1, len(after) - 1))
    before, after = before[: len(after)], after[: len(before)]
    ours, gaps = (
        ratio_of_means([([x], [y]) for x, y in zip(before, after, strict=True)]),
        relative(after) - relative(before),
    )
    if np.ptp(gaps) > 1e-6:
        assert ours.interval == pytest.approx(ours.ratio * np.exp(stats.ttest_1samp(gaps, 0).confidence_interval()))


def test_a_few_long_tasks_raise_no_more_than_one_false_finding_in_twenty():
    rng = np.random.default_rng(0)
    draws = np.reshape([10, 40, 200], (3, 1, 1)) * rng.lognormal(0, 0.3, (2000, 3, 2, 3))
    assert np.mean([ratio_of_means(each.tolist()).change != "unclear" for each in draws]) <= 0.05


def test_the_change_is_the_ratio_of_the_means_beside_it_even_with_one_costly_run(tmp_path):
    before, after = logs(tmp_path / "a", 1), logs(tmp_path / "b", 0.7)
    log(after / "login-run1.jsonl", 900)
    time = measures(api.compare(before, after)).loc["time"]
    # Each task's three runs add up to three times its length, and 900 s takes the place of 7.
    assert (time["baseline"], time["candidate"]) == pytest.approx((750 / 9, (0.7 * 750 - 7 + 900) / 9))
    assert (time["ratio"], time["change"]) == (pytest.approx(time["candidate"] / time["baseline"]), "unclear")


def cut(path):
    path.write_text("".join(path.read_text().splitlines(True)[:-1]) + '{"type": "res')


def test_one_log_that_was_cut_off_is_a_named_failure_and_blocks_no_finding(tmp_path):
    before, after = logs(tmp_path / "a", 1, runs=range(6)), logs(tmp_path / "b", 0.7, runs=range(6))
    cut(after / "search-run2.jsonl")
    result = api.compare(before, after)
    assert (result.verdict, result.change, result.data.candidate.failed_launches) == ("pass", "better", 1)
    assert "counted as failed: search-run2." in " ".join(result.answer)
    for run in range(6):
        cut(after / f"login-run{run}.jsonl")
    assert (api.compare(before, after).verdict, api.compare(before, after).change) == ("slower", "unclear")


@given(st.sets(st.integers(0, 23), max_size=8), st.sets(st.integers(0, 23), max_size=8), st.booleans())
@settings(max_examples=40)
def test_no_runs_that_are_cut_off_turn_slower_into_pass(cut_before, cut_after, by_failures):
    def side(clicks_s, failed, cut):
        variant = Variant("agent", origin="agent recording")
        samples = [
            Sample({} if n in cut else {"time": s}, n in failed or n in cut, n in cut) for n, s in enumerate(clicks_s)
        ]
        return Side("agent", variant, samples, Trace())

    usual = [1 + n / 1000 for n in range(24)]
    after, failed = ([s * 0.9 for s in usual], range(6)) if by_failures else ([9] * 7 + usual[7:], ())

    def verdict(*cuts):
        return judge(matched(side(usual, (), cuts[0]), side(after, failed, cuts[1])), "time", 0.05).verdict

    assert verdict((), ()) == "slower"
    assert verdict(cut_before, cut_after) != "pass"
    assert verdict(set(list(cut_before)[:3]), ()) != "pass"


def test_a_costly_failure_is_in_the_cost_and_a_cheap_one_is_no_saving(tmp_path):
    before = recording(tmp_path / "before.jsonl", [1] * 10)
    with RunWriter(tmp_path / "after.jsonl") as run:
        run.add(Variant("agent", origin="agent recording", rates=Rates(input=1, output=10), tokens_basis="reported"))
        for number in range(1, 11):
            run.add(EpisodeStart(number, "agent"))
            run.add(
                Span(
                    number,
                    1,
                    "model",
                    0,
                    2,
                    "measured",
                    tokens=Tokens(output=100_000 if number == 1 else 1000 + number),
                )
            )
            run.add(EpisodeEnd(number, 3, number == 1))
    cost = measures(api.compare(before, tmp_path / "after.jsonl")).loc["cost"]
    assert (cost["candidate"], cost["change"]) == (pytest.approx(0.109054), "unclear")


def test_results_can_be_compared_with_no_file(tmp_path):
    before, after = logs(tmp_path / "a", 1), logs(tmp_path / "b", 0.7)
    of_results, of_files = api.compare(api.profile(before), api.profile(after)), api.compare(before, after)
    assert (of_results.interval, of_results.data.pairs) == (of_files.interval, 3)
    assert api.compare(sorted(before.iterdir()), sorted(after.iterdir())).interval == of_files.interval


@pytest.mark.parametrize("pattern", ["{task}-run{run}.jsonl", "{task}_{run}.jsonl", "{task}/{run}.jsonl"])
def test_logs_are_paired_by_the_task_in_their_names(tmp_path, pattern):
    result = api.compare(logs(tmp_path / "a", 1, pattern), logs(tmp_path / "b", 0.7, pattern, (4, 5, 6)))
    assert (result.verdict, result.change, result.ratio) == ("pass", "better", pytest.approx(0.7))
    assert "Time got better: down 30%" in result.render()
    assert "paired by file name, over 3 tasks" in " ".join(result.render().split())


def test_running_more_of_the_short_tasks_is_no_saving(tmp_path):
    after = logs(logs(tmp_path / "b", 1.001), 1.001, runs=range(4, 22), tasks=["login"])
    time = measures(api.compare(logs(tmp_path / "a", 1), after)).loc["time"]
    assert (time["ratio"], time["candidate"] / time["baseline"]) == pytest.approx((1.001, 1.001))


def test_logs_that_cannot_be_paired_say_so_and_how_many_more_are_needed(tmp_path):
    result = api.compare(
        logs(tmp_path / "a", 1, "x{task}{run}x.jsonl"), logs(tmp_path / "b", 0.6, "y{task}{run}y.jsonl")
    )
    assert (result.verdict, result.change, result.to_dict()["paired"]) == ("inconclusive", "unclear", False)
    # The times have a spread of 1.06 of their mean, and the means' logarithms differ by 0.51. For that a t test needs
    # about 70 on each side.
    assert result.to_dict()["more_runs"] == pytest.approx(70 - 9, abs=3)
    assert "not paired by task" in " ".join(result.render().split())


def test_a_folder_compared_with_itself_gives_1(tmp_path):
    folder = logs(tmp_path / "a", 1)
    assert api.compare(folder, folder).interval == (1, 1)


def test_recordings_of_an_agent_name_the_tool_and_the_bucket_that_changed(cli, tmp_path):
    before = recording(tmp_path / "before.jsonl", [7.9, 8, 8.1, 8])
    after = recording(tmp_path / "after.jsonl", [2.9, 3, 3.1, 3], output=3000, name="other")
    data = cli("compare", before, after, "--format", "json").json
    assert (data["on"], data["change"], data["ratio"]) == ("time", "better", pytest.approx(0.5, abs=1e-3))
    assert {part["name"]: part["added"] for part in data["parts"] if part["added"]} == pytest.approx(
        {"click": -5, "output": 0.02}
    )
    text = " ".join(cli("compare", before, after, "--on", "COST", expect=1).stdout.split())
    assert "Cost got worse: up 99.9%" in text
    assert "output (+$0.0200 a run)" in text
    assert "click (-5.00 s a run)" in text
    result = api.compare(before, after, on="cost")
    assert ElementTree.fromstring(result.render("junit")).get("failures") == "1"
    assert result.charts == ["ratio", "time", "cost"]
    assert "Where the cost changed" in result.render("html")


def test_an_agent_cannot_pass_by_failing_quickly(tmp_path):
    before = recording(tmp_path / "before.jsonl", [8, 8.1] * 4)
    result = api.compare(before, recording(tmp_path / "after.jsonl", [0.1] * 6 + [8, 8.1], failed=range(1, 7)))
    assert (result.verdict, result.ratio) == ("slower", pytest.approx(1))
    assert result.checks.loc["failures", "p"] == pytest.approx(
        stats.fisher_exact([[8, 0], [2, 6]], "greater")[1], rel=0.01
    )


def test_the_interval_of_success_is_newcombes(tmp_path):
    # Newcombe (1998), table II, example (b): 9 of 10 against 3 of 10 gives 0.1705 to 0.8090.
    before = recording(tmp_path / "before.jsonl", [1] * 10, failed=range(1, 8))
    success = measures(api.compare(before, recording(tmp_path / "after.jsonl", [2] * 10, failed=[1]))).loc["success"]
    assert (success["interval_low"], success["interval_high"]) == pytest.approx((0.1705, 0.8090), abs=1e-4)


def test_a_missing_bill_is_no_saving(tmp_path):
    before = recording(tmp_path / "before.jsonl", [1] * 4)
    result = api.compare(before, recording(tmp_path / "after.jsonl", [2] * 4, output=10, uncounted=[1]), on="cost")
    assert (result.verdict, result.change) == ("inconclusive", "unclear")
    assert "cost is unknown or partial in 1 run" in result.warnings[0]


def test_one_run_of_each_gives_figures_and_no_verdict(tmp_path):
    result = api.compare(recording(tmp_path / "a.jsonl", [8]), recording(tmp_path / "b.jsonl", [3]))
    assert (result.verdict, result.ratio) == ("inconclusive", None)
    assert list(measures(result).loc["time", ["baseline", "candidate"]]) == [10, 5]
    with pytest.raises(api.InputError, match="only one side"):
        api.compare(tmp_path / "a.jsonl")
    with pytest.raises(api.InputError, match="on is price"):
        api.compare(tmp_path / "a.jsonl", tmp_path / "b.jsonl", on="price")
