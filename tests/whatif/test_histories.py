"""Agents that rewrite their history, in runs whose every part is written out here."""

import pytest

from costmodel import api
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Mark, Part, SentPrompt, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter
from tests.logs.builders import usd

SYSTEM, TASK = ("system", "system", 2000), ("user", "task", 100)


def written(path, prompts, answers=(), caches=False, apart=False):
    """A part is its kind, its name and its tokens. Each call writes 100 tokens, and all but `answers` ask for a tool.

    With `caches`, the system prompt is cached and the rest is not. With `apart`, each call is a thread of its own.
    """
    with RunWriter(path) as run:
        run.add(Variant("agent", origin="agent recording", tokens_basis="reported"))
        run.add(EpisodeStart(1, "agent"))
        last = []
        for call, parts in enumerate(prompts):
            kept = next(place for place, part in enumerate([*parts, None]) if last[place : place + 1] != [part])
            added = tuple(Part(kind, name, 4 * tokens - 30) for kind, name, tokens in parts[kept:])
            cached, last = 2000 * caches, [] if apart else parts
            read, agent = cached if kept else 0, f"thread {call + 1}" if apart and call else None
            tokens = Tokens(sum(each[2] for each in parts) - cached, cached - read, 0, read, 100)
            billed = {"model": "claude-sonnet-4-6", "tokens": tokens, "rates": Rates(3, 15, 0.3, 3.75, 6)}
            sent = SentPrompt(kept, added, (Mark(1),) * caches)
            run.add(Span(1, call + 1, "model", 2 * call, 1, "measured", agent=agent, prompt=sent, **billed))
            if call not in answers:
                run.add(Span(1, call + 1, "act", 2 * call + 1, 1, "inferred", agent=agent, tool="click"))
        run.add(EpisodeEnd(1, 2 * len(prompts), False))
    return path


def turns(*numbers):
    return [part for n in numbers for part in (("output", f"output {n}", 100), ("result", f"result {n}", 1000))]


@pytest.fixture
def compacted(tmp_path):
    """The fourth call writes a summary, and the fifth begins again from that."""
    before = [[SYSTEM, TASK, *turns(*range(count))] for count in range(4)]
    after = [[SYSTEM, TASK, ("user", "summary", 100), *turns(*range(3, count))] for count in range(3, 6)]
    return written(tmp_path / "run.jsonl", before + after, answers=[3, 6])


def test_a_higher_limit_undoes_the_agents_own_compaction(compacted):
    result = api.whatif(compacted, change="compact_at=50k")
    # Six calls, which hold none to five turns.
    assert (result.after.model_calls, result.after.cost_usd) == (6, usd(input=6 * 2100 + 15 * 1100, output=600))
    assert not result.warnings


def test_another_change_says_that_it_leaves_the_compactions_where_they_were(compacted):
    (warning,) = api.whatif(compacted, change="results=50%").warnings
    assert "compact_at=SIZE" in warning


def test_notes_that_are_all_alike_are_not_taken_for_each_other(tmp_path):
    """Gemini's results have no ids. Here one turn has three, of which only the last two are ever kept."""
    note, big = ("result", "cleared", 10), [("result", f"result {n}", 1000) for n in range(5)]
    first, second, third = (("output", f"output {n}", 100) for n in range(3))
    prompts = [
        [SYSTEM, TASK],
        [SYSTEM, TASK, first, big[0]],
        [SYSTEM, TASK, first, note, second, note, big[2], big[3]],
        [SYSTEM, TASK, first, note, second, note, note, big[3], third, big[4]],
    ]
    result = api.whatif(written(tmp_path / "run.jsonl", prompts, answers=[3]), change="keep_results=all")
    assert result.data.saves_usd == pytest.approx(-3 * 990 * 3e-6)


def test_a_state_that_is_written_afresh_for_each_call_cannot_be_made_stable(tmp_path):
    prompts = [[SYSTEM, ("user", f"state {n}", 3000)] for n in range(5)]
    result = api.whatif(written(tmp_path / "run.jsonl", prompts, caches=True), change="stable_prefix")
    assert not result.data.changes[0].applies


def test_a_clock_is_found_in_the_system_prompt_of_an_agent_that_sends_no_history(tmp_path):
    prompts = [[("system", f"at {n}", 2000), ("user", f"state {n}", 3000)] for n in range(5)]
    result = api.whatif(written(tmp_path / "run.jsonl", prompts, caches=True, apart=True), change="stable_prefix")
    assert result.after.cost_usd == usd(write=2000, read=4 * 2000, input=5 * 3000, output=500)


def test_the_answer_says_which_saving_goes_first_and_that_it_needs_a_trial(compacted):
    # Half of seven calls of 1 s is saved, and one more call with its tool takes over 1 s.
    both = api.whatif(compacted, change=["latency=50%", "prefix=0%", "results=0%"])
    assert both.data.break_even_of == "time"
    assert "The saving in time is gone" in both.answer[0]
    assert "needs a trial" in both.answer[0]
    alone = api.whatif(compacted, change="latency=50%")
    assert "The saving is gone" in alone.answer[0]
    assert "needs a trial" not in alone.answer[0]


def test_spare_calls_are_unknown_where_no_later_call_has_a_price(tmp_path):
    path = written(tmp_path / "run.jsonl", [[SYSTEM, TASK], [SYSTEM, TASK, *turns(0)]])
    head, _, tail = path.read_text().rpartition('"rates":')
    path.write_text(head + '"rates":null' + tail[tail.index("}") + 1 :])
    result = api.whatif(path, change="prefix=50%")
    assert (result.data.saves_usd, result.break_even_calls) == (usd(input=1000), None)
