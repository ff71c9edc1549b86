import pytest

from costmodel import api
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Event, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter
from tests.logs.builders import figures, image, prompt, reply, result, save, usd


def talk(path, rounds, think_s=3, tool_s=0.5, write="write"):
    """Each round is a tool, the tokens of its result, and its content. Every call writes 100 tokens of output."""
    lines, now, cached, new = [prompt(0)], 0, 10_000, 500
    for number, (tool, tokens, content) in enumerate([*rounds, (None, 0, None)]):
        now += think_s
        lines.append(reply(now, str(number), *filter(None, [tool]), read=cached, output=100, **{write: new}))
        if tool:
            now += tool_s
            lines.append(result(now, str(number), content))
        cached, new = cached + new, 100 + tokens
    return save(path, lines)


def advice(path, change, **options):
    return next((each for each in figures(path, **options)["advice"] if each["change"] == change), None)


def test_state_with_the_action_saves_what_the_joined_loop_does(tmp_path):
    apart = talk(
        tmp_path / "a.jsonl",
        [("click", 50, "ok"), ("snapshot", 1000, "a"), ("click", 50, "ok"), ("snapshot", 1000, "b")],
    )
    joined = talk(tmp_path / "b.jsonl", [("click", 1050, "a")] * 2, tool_s=1)
    saving, before, after = advice(apart, "returns_state"), figures(apart), figures(joined)
    assert saving["saves_s"] == before["time_s"] - after["time_s"] == 6
    assert saving["saves_usd"] == pytest.approx(before["cost_usd"] - after["cost_usd"], rel=0.01)
    assert advice(joined, "returns_state") is None


def test_no_screenshots_saves_what_the_loop_without_them_does(tmp_path):
    text = {"type": "text", "text": "x" * 700}
    seen = talk(tmp_path / "a.jsonl", [("click", 200 + 1296, [text, image(1000, 1000)])] * 3)
    blind = talk(tmp_path / "b.jsonl", [("click", 200, [text])] * 3)
    assert advice(seen, "no_screenshots")["saves_usd"] == pytest.approx(
        figures(seen)["cost_usd"] - figures(blind)["cost_usd"]
    )
    assert figures(seen)["cost_usd"] - figures(blind)["cost_usd"] == usd(write=3 * 1296, read=(2 + 1) * 1296)


def test_a_wait_saves_a_second_look_only_if_that_look_saw_a_change(tmp_path):
    def run(last):
        looks = [("snapshot", 9, "a"), ("click", 9, "ok"), ("snapshot", 9, "a"), ("snapshot", 9, last)]
        return advice(talk(tmp_path / "a.jsonl", looks), "wait")

    assert run("b")["saves_s"] == pytest.approx(3 + 0.5 - 0.34)  # the call and its look go, and the action gets a wait
    assert run("a") is None


def test_a_call_that_only_sleeps_is_saved_with_the_sleep_beyond_settling(tmp_path):
    saving = advice(talk(tmp_path / "a.jsonl", [("click", 9, "ok"), ("sleep", 9, "ok")], tool_s=2), "wait")
    assert saving["saves_s"] == pytest.approx(3 + 2 - 0.34)
    assert "0.3 s" in saving["assumption"]


def test_in_a_replay_the_app_s_own_log_gives_the_wait(tmp_path):
    spans = [
        (1, "model", 0, 3, {}),
        (1, "act", 3, 0, {}),
        (1, "wait", 3, 1, {}),
        (1, "observe", 4, 0.5, {"outcome": "stale"}),
        (1, "model", 4.5, 3, {}),
        (1, "observe", 7.5, 0.5, {"outcome": "fresh"}),
        (2, "model", 8, 3, {}),
        (2, "act", 11, 0, {}),
        (2, "wait", 11, 1, {}),
        (2, "observe", 12, 0.5, {"outcome": "fresh"}),
    ]
    with RunWriter(tmp_path / "run.jsonl") as run:
        run.add(Variant("fixed:1", policy="fixed:1", rates=Rates(1, 1)))
        run.add(EpisodeStart(1, "fixed:1"))
        for step, kind, start_s, duration_s, more in spans:
            more |= {"tokens": Tokens(output=10)} if kind == "model" else {}
            run.add(Span(1, step, kind, start_s, duration_s, "scripted" if kind == "model" else "measured", **more))
        run.add(Event(1, 1, "app_ready", 5))
        run.add(Event(1, 2, "app_ready", 11.25))
        run.add(EpisodeEnd(1, 12.5, False))
    ideal_s = (3 + 2 + 0.5) + (3 + 0.25 + 0.5)
    assert advice(tmp_path / "run.jsonl", "wait")["saves_s"] == pytest.approx(12.5 - ideal_s - 2 * 0.04)
    assert "What to change" in api.profile(tmp_path / "run.jsonl").render(detail=True)
    assert "Dollars by bucket" not in api.profile(tmp_path / "run.jsonl").render()
    assert "Dollars by bucket" in api.profile(tmp_path / "run.jsonl", detail=True).render()


def test_a_quick_run_should_cache_for_five_minutes(tmp_path):
    saving = advice(talk(tmp_path / "a.jsonl", [("click", 900, "ok")], write="write_1h"), "cache_lifetime")
    assert saving["saves_usd"] == usd(write_1h=1500, write=-1500)
    assert "five minutes" in saving["what"]


def test_a_run_with_pauses_should_cache_for_an_hour(tmp_path):
    lines = [line for n in range(3) for line in (prompt(600 * n), reply(600 * n + 1, str(n), write=10_000 + 100 * n))]
    saving = advice(save(tmp_path / "a.jsonl", lines), "cache_lifetime")
    assert saving["saves_usd"] == usd(write=30_300, write_1h=-10_200, read=-20_100)


def test_another_model_s_prices_are_tried_on_the_same_tokens(tmp_path):
    path = talk(tmp_path / "a.jsonl", [("click", 900, "ok")])
    # Haiku 4.5 lists at a third of Sonnet 4.6 in every bucket, and Opus 4.6 at five thirds.
    for model, share in (("claude-haiku-4-5", 2 / 3), ("claude-opus-4-6", -2 / 3)):
        assert advice(path, "model", compare_model=model)["saves_usd"] == pytest.approx(
            figures(path)["cost_usd"] * share
        )
    with pytest.raises(api.InputError, match="no rates for the model house-7b"):
        api.profile(path, compare_model="house-7b")


def test_the_profile_gives_the_advice_and_its_assumptions(tmp_path):
    profile = api.profile(talk(tmp_path / "a.jsonl", [("click", 50, "ok"), ("snapshot", 1000, "a")]))
    assert list(profile.advice["change"]) == ["returns_state", "model", "prefix", "results"]
    assert profile.advice["assumption"].iloc[-1] in " ".join(profile.render(detail=True).split())
