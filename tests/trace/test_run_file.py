import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._models.rates import Rates
from costmodel._trace.episodes import split_time
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter, read_run


@pytest.fixture
def run(tmp_path):
    """A 10 s success for $3, a 1 s failure for $1, and an episode that never ends."""
    path = tmp_path / "run.jsonl"
    with RunWriter(path) as writer:
        writer.add(Variant("v", origin="replay", driver="d", task="t", rates=Rates(input=1, output=2)))
        for number, (wall_s, tokens) in enumerate(
            [(10, Tokens(10**6, output=10**6)), (1, Tokens(10**6)), (1, Tokens())], 1
        ):
            writer.add(EpisodeStart(number, "v"))
            writer.add(Span(number, 1, "model", 0, wall_s * 0.7, "scripted", tokens=tokens))
            writer.add(Span(number, 1, "act", wall_s * 0.7, wall_s * 0.2, "measured"))
            if number < 3:
                writer.add(EpisodeEnd(number, wall_s, failed=number == 2))
        assert replace(read_run(path), warnings=[]) == writer.trace
    return path


def test_failed_and_unfinished_episodes_are_counted_and_their_spending_is_in_the_means(run):
    (variant,) = api.profile(run).to_dict()["variants"]
    assert (variant["episodes"], variant["failed"]) == (3, 2)
    # The unfinished episode's spans end after 0.9 s.
    assert (variant["time_s"], variant["cost_usd"]) == pytest.approx(((10 + 1 + 0.9) / 3, (3 + 1 + 0) / 3))
    assert {"time_s", "cost_usd"} <= set(variant["lower_bounds"])
    assert (variant["of_passed"]["time_s"], variant["of_passed"]["cost_usd"]) == (10, 3)
    assert (variant["failed_cost_usd"], variant["cost_per_success_usd"]) == (1, 4)
    assert "unfinished" in variant["failures"][1]["cause"]


def test_a_cut_last_line_costs_only_itself(run):
    run.write_bytes(run.read_bytes()[:-20])
    result = api.profile(run)
    assert result.data.variants[0].of_passed["time_s"] == 10
    assert "1 damaged line" in result.warnings[0]


def test_a_run_file_saved_by_an_editor_reads_the_same(run, tmp_path):
    (tmp_path / "edited.jsonl").write_bytes(run.read_text().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert replace(read_run(tmp_path / "edited.jsonl"), warnings=[]) == replace(read_run(run), warnings=[])


def test_a_newer_format_says_so(run):
    header, *rest = run.read_text().splitlines()
    run.write_text("\n".join([json.dumps(json.loads(header) | {"format_version": 2}), *rest]))
    with pytest.raises(api.InputError, match=r"format version 2.*upgrade costmodel"):
        api.profile(run)


def another(run):
    """The same figures from a run of another day."""
    return run.read_bytes().replace(b'"date":"2', b'"date":"1', 1)


def test_two_runs_joined_in_one_file_are_not_mixed_up(run):
    run.write_bytes(run.read_bytes() + another(run))
    with pytest.raises(api.InputError, match="more than one run"):
        api.profile(run)


def test_variants_of_two_runs_are_not_pooled(run, tmp_path):
    (tmp_path / "other.jsonl").write_bytes(another(run))
    assert api.profile(tmp_path).variants["episodes"].to_dict() == {"other/v": 3, "run/v": 3}


@given(st.lists(st.tuples(st.sampled_from(["human", "model", "act", "wait", "observe"]), *[st.integers(0, 20)] * 2)))
def test_an_overlap_counts_once_for_the_first_of_human_model_and_device(spans):
    expected = dict.fromkeys(["human_s", "agent_s", "device_s", "other_s"], 0)
    for second in range(30):
        kinds = {kind for kind, start, duration in spans if start <= second < start + duration}
        owner = "human_s" if "human" in kinds else "agent_s" if "model" in kinds else "device_s" if kinds else "other_s"
        expected[owner] += 1
    parts = split_time([Span(1, 1, kind, start, duration, "measured") for kind, start, duration in spans], 30)
    assert {key: parts[key] for key in expected} == expected
