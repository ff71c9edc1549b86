"""Lines of a run file that are lost, cut or repeated, and runs that are copied."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._trace.run_file import RunWriter, read_run
from tests.regression.builders import Timed, pairs, run_file
from tests.release.markdown import ROOT

RELEASED = ROOT / "data/runs/regress/cua-0.34-to-0.37.jsonl"
CANDIDATES = {episode.start.episode for episode in read_run(RELEASED).episodes_of("candidate")}


def saved(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def is_candidates(line, kind):
    record = json.loads(line)
    return record.get("kind") == kind and record["episode"] in CANDIDATES


@pytest.mark.parametrize("kind", ["act", "observe", "wait", "model"])
@pytest.mark.parametrize("keep", [0, 60])
def test_a_slower_driver_does_not_pass_by_losing_its_spans(tmp_path, kind, keep):
    lines = [line[:keep] if is_candidates(line, kind) else line for line in RELEASED.read_text().splitlines()]
    run = saved(tmp_path / "run.jsonl", lines)
    result = api.compare(run)
    assert (result.verdict, result.change, result.ratio) == ("inconclusive", "unclear", None)
    assert "8 episodes are damaged or incomplete" in result.render()
    assert api.compare(run, on="time").verdict == "inconclusive"
    assert api.profile(run).variants["episodes"].to_dict() == {"baseline": 8, "candidate": 0}
    assert len(api.score(run).variants) == 1


def test_losing_only_the_slow_launches_gives_no_pass(tmp_path):
    run = run_file(tmp_path / "run.jsonl", pairs([1] * 6, [1, 3, 1.01, 0.99, 3, 1]))
    lines = [line for line in run.read_text().splitlines() if json.loads(line).get("episode") not in (8, 11)]
    result = api.compare(saved(run, lines))
    assert (result.checks.loc["device_time", "verdict"], result.verdict) == ("pass", "inconclusive")
    assert 'errors="4"' in result.render("junit")


def test_a_launch_with_fewer_actions_than_its_task_is_not_timed(tmp_path):
    sides = pairs([Timed((1, 1))] * 4, [Timed((1,))] * 4)
    result = api.compare(run_file(tmp_path / "run.jsonl", sides, steps=["a", "b"], origin="replay"))
    assert (result.verdict, result.ratio) == ("inconclusive", None)


@pytest.mark.parametrize("on", ["device", "time"])
def test_a_shorter_task_is_no_speed_up(tmp_path, on):
    long = run_file(tmp_path / "a.jsonl", {"x": [Timed((1, 1))] * 4}, steps=["a", "b"], origin="replay")
    short = run_file(tmp_path / "b.jsonl", {"x": [1] * 4}, steps=["a"], origin="replay", task_hash="2")
    result = api.compare(long, short, on=on)
    assert (result.verdict, result.change) == ("inconclusive", "unclear")
    assert "did not do the same actions" in result.render()


def totals(path):
    keys = ("episodes", "failed", "time_s", "device_s", "cost_usd", "model_calls", "actions")
    result = api.profile(path)
    return [[variant[key] for key in keys] for variant in result.to_dict()["variants"]], result.warnings


@pytest.fixture(scope="module", params=["without counts", "with counts"])
def whole(request, tmp_path_factory):
    """Three pairs of a real run that is slower, as it was released and as it is written today."""
    path = tmp_path_factory.mktemp("whole") / "run.jsonl"
    lines = RELEASED.read_text().replace('"regress.pairs":8', '"regress.pairs":3').splitlines()
    saved(path, [line for line in lines if json.loads(line).get("episode", 0) <= 6])
    if request.param == "with counts":
        trace = read_run(path)
        with RunWriter(path, overwrite=True) as writer:
            for variant in trace.variants.values():
                writer.add(variant)
            for episode in trace.episodes.values():
                for record in (episode.start, *episode.spans, *episode.events, episode.end):
                    writer.add(record)
    figures, warnings = totals(path)
    assert (api.compare(path).verdict, warnings) == ("slower", [])
    return path.read_text().splitlines(), figures


EDITS = st.tuples(st.sampled_from(["delete", "cut", "repeat"]), st.integers(1, 150), st.integers(1, 12))


@settings(max_examples=60)
@given(edits=st.lists(EDITS, min_size=1, max_size=4))
def test_no_damage_gives_a_pass_or_changes_a_total_unannounced(whole, edits):
    lines, figures = list(whole[0]), whole[1]
    for edit, start, count in edits:
        part = lines[start : start + count]
        lines[start : start + count] = {"delete": [], "cut": [line[:40] for line in part], "repeat": part * 2}[edit]
    with tempfile.TemporaryDirectory() as folder:
        path = saved(Path(folder, "run.jsonl"), lines)
        try:
            (found, warnings), verdict = totals(path), api.compare(path).verdict
        except api.InputError:
            assert any(edit != "repeat" for edit, _, _ in edits)
            return
    assert verdict != "pass"
    assert found == figures or warnings
    if all(edit == "repeat" for edit, _, _ in edits):
        assert (found, verdict) == (figures, "slower")


def test_a_run_joined_to_itself_is_counted_once(tmp_path):
    twice = saved(tmp_path / RELEASED.name, RELEASED.read_text().splitlines() * 2)
    assert read_run(twice).episodes == read_run(RELEASED).episodes
    assert "repeated lines; each is counted once" in api.compare(twice).warnings[0]


@pytest.mark.parametrize("kept", [None, 100])
def test_a_copy_is_counted_once_by_every_command(tmp_path, kept):
    lines = RELEASED.read_text().splitlines()
    saved(tmp_path / "whole.jsonl", lines)
    saved(tmp_path / "copy.jsonl", [f"{json.dumps(json.loads(line), sort_keys=True)}\r" for line in lines[:kept]])
    results = api.profile(tmp_path), api.score(tmp_path), api.compare(tmp_path)
    assert (
        results[0].variants["episodes"].sum() == results[1].variants["trials"].sum() == len(results[2].launches) == 16
    )
    assert all(any("is a copy of" in warning for warning in each.warnings) for each in results)


def test_the_stored_sample_of_a_count_shows_a_lost_line(tmp_path):
    sample = ROOT / "tests/formats/added/episode-records.jsonl"
    assert (read_run(sample).episodes[1].end.records, read_run(sample).warnings) == (2, [])
    lines = [line for line in sample.read_text().splitlines() if '"act"' not in line]
    assert read_run(saved(tmp_path / "run.jsonl", lines)).lost_episodes == 1
