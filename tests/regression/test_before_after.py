"""`compare` on logs and on recordings of an agent."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from costmodel import api
from costmodel._compare.statistics import stratified_t
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Span, Tokens, Variant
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
def test_the_estimate_is_the_paired_t_test_for_pairs_and_has_welchs_error_for_one_task(before, after):
    ours, theirs = stratified_t([(before, after)]), stats.ttest_ind(np.log(after), np.log(before), equal_var=False)
    assert ours.mean / ours.error == pytest.approx(theirs.statistic, abs=1e-9)
    before, after = before[: len(after)], after[: len(before)]
    if np.ptp(np.log(after) - np.log(before)) > 1e-6:
        ours = stratified_t([([x], [y]) for x, y in zip(before, after, strict=True)])
        assert ours.interval == pytest.approx(
            np.exp(stats.ttest_rel(np.log(after), np.log(before)).confidence_interval())
        )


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
    # The logs have a spread of 1.30 and differ by 0.51, for which a t test needs about 103 on each side.
    assert result.to_dict()["more_runs"] == pytest.approx(103 - 9, abs=3)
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
