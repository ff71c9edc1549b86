"""What the run file says about a live agent."""

import json
import time

import pytest

from costmodel import api

PRICES = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}


def sets(**settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


def test_gaps_are_model_calls_priced_from_the_sizes_of_results(agent):
    settings = sets(model__prices=json.dumps(PRICES), model__prefix_tokens=1000, model__output_tokens=100)
    client = agent(*settings, *sets(model__bytes_per_token=4, model__image_rule="area", agent__min_think_s=0))
    client.call("get_text", bytes=400, takes_s=0.1)
    time.sleep(0.2)
    client.call("photo", width=300, height=250)
    client.call("click")
    client.leave()

    first, second = client.spans("model")
    # 100 of output and 400 / 4 of text are new; then 100 of output and 300 × 250 / 750 of image.
    assert (first.tokens.cache_read, first.tokens.cache_write, first.tokens.output) == (1000, 200, 100)
    assert (second.tokens.cache_read, second.tokens.cache_write) == (1200, 200)
    assert (first.basis, first.duration_s >= 0.2) == ("inferred", True)
    text, photo, _ = client.spans("act", "observe")
    assert (text.basis, text.duration_s >= 0.1, text.returned.text_bytes) == ("measured", True, 400)
    assert photo.returned.images == ((300, 250),)
    assert (client.variant.policy, client.variant.tokens_basis) == (None, "estimated")
    assert (client.variant.driver, client.variant.driver_version) == ("fake", "1.2")
    assert "think_s" not in client.variant.settings

    (figures,) = api.profile(client.folder / "run.jsonl").to_dict()["variants"]
    assert figures["cost_usd"] == pytest.approx((2200 * 0.2 + 400 * 2.5 + 200 * 10) / 1e6)
    assert figures["stale_looks"] is None
    assert figures["agent_s"] + figures["device_s"] == pytest.approx(figures["time_s"], abs=1e-4)


def test_a_long_pause_is_a_persons_and_the_cache_expires_during_it(agent):
    client = agent(*sets(agent__min_think_s=0, agent__max_think_s=1.5, model__cache__lifetime_s=1.5))
    client.call("click")
    client.call("click")
    time.sleep(2)
    client.call("click")
    client.leave()
    (pause,), (usual, after) = client.spans("human"), client.spans("model")
    assert pause.basis == "inferred"
    assert pause.duration_s + after.duration_s >= 2
    assert after.duration_s == pytest.approx(usual.duration_s, abs=1e-5)
    assert (usual.tokens.cache_read, after.tokens.cache_read) == (15_000, 0)
    assert "1 pause over 1.5 s may have been a person's" in client.warnings


def test_an_unknown_servers_tools_are_guessed_and_calls_of_one_turn_are_not_model_calls(agent):
    client = agent(*sets(agent__min_think_s=30))
    for tool in ("take_snapshot", "status", "frobnicate", "wait_for"):
        client.call(tool)
    environment = json.loads(client.text("environment"))
    client.leave()
    assert [span.kind for span in client.episode.spans] == ["observe", "other", "act", "wait", "act"]
    assert [span.step for span in client.episode.spans] == [1, 1, 1, 1, 2]
    assert "guessed (act: frobnicate, environment; observe: take_snapshot; other: status; wait: wait_for)" in (
        client.warnings
    )
    assert "4 calls came within 30 s" in client.warnings
    assert (environment["DO_NOT_TRACK"], environment["CUA_DRIVER_RS_UPDATE_CHECK"]) == ("1", "0")


def test_a_bundled_driver_is_known_by_its_name_and_a_file_may_hold_only_tools(agent, write):
    client = agent(
        *sets(driver__tools_in_prefix=True, model__bytes_per_token=1, agent__min_think_s=0), name="cua-driver"
    )
    for tool in ("zoom", "hotkey", "get_guide"):
        client.call(tool)
    client.leave()
    assert [span.kind for span in client.spans("observe", "act", "other")] == ["observe", "act", "other"]
    assert "guessed" not in client.warnings
    definition = '{"name":"status","inputSchema":{"type":"object"}}'
    assert client.spans("model")[0].tokens.cache_read == 15_000 + len(definition)

    client = agent("--driver", write("mine.yaml", "tools: {zoom: act}"), "--overwrite", name="cua-driver")
    client.call("zoom")
    assert (client.leave().episode.spans[0].kind, client.variant.driver) == ("act", "mine")


def test_a_screens_hash_ignores_references_and_nothing_private_is_kept(agent):
    client = agent("--driver", "fake.yaml", name="SECRET-argument")
    old = client.refs()
    new = client.refs()
    client.call("tap", ref=old[0])
    client.call("put", ref=new[3], words="SECRET-typed")
    client.refs()
    client.call("reply", result={"content": [{"type": "text", "text": "SECRET-error"}], "isError": True})
    client.call("reply", result={"content": [{"type": "image", "data": "SECRET"}, {"type": "audio"}]})
    client.leave()
    first, same, changed = (span.returned.hash for span in client.spans("observe"))
    assert first == same != changed
    assert [span.outcome for span in client.spans("act")] == ["expired", "done", "refused", "done"]
    assert "2 parts of results held neither text nor an image" in client.warnings
    kept = (client.folder / "run.jsonl").read_text()
    assert not any(word in kept for word in ("SECRET", "Save", "fake_server"))


@pytest.mark.parametrize(
    ("name", "text", "sent", "warned"),
    [("claude-code", "ok", 35_008, False), ("other", "ok", 2, True), ("other", "", 35_008, False)],
)
def test_a_result_is_sized_as_the_client_would_send_it(agent, name, text, sent, warned):
    client = agent()
    client.request("initialize", clientInfo={"name": name})
    client.call("reply", result={"content": [{"type": "text", "text": text}], "structuredContent": {"a": "x" * 35_000}})
    client.leave()
    assert client.episode.spans[0].returned.text_bytes == sent
    assert ("more structured content than text" in client.warnings) == warned
    assert client.variant.settings["agent.client"] == name


def test_a_call_that_needs_input_and_its_retry_are_one_action_with_human_time(agent):
    client = agent()
    asking = {"resultType": "input_required", "inputRequests": {"sure": {"method": "elicitation/create"}}}
    client.call("confirm", asks=asking)
    time.sleep(0.4)
    client.request("tools/call", name="confirm", arguments={"asks": asking}, inputResponses={"sure": {}})
    client.leave()
    (person,), (action,) = client.spans("human"), client.spans("act")
    assert (client.spans("model"), action.outcome, person.duration_s >= 0.4) == ([], "done", True)
    (figures,) = api.profile(client.folder / "run.jsonl").to_dict()["variants"]
    assert figures["device_s"] == pytest.approx(action.duration_s - person.duration_s, abs=1e-4)


def test_a_call_that_is_never_answered_swallows_no_later_model_call(agent):
    client = agent(*sets(agent__min_think_s=0.05))
    client.begin("hang")
    for _ in range(9):
        time.sleep(0.1)
        client.call("click")
    client.leave()
    thinks, (lost, *_) = client.spans("model"), sorted(client.spans("act"), key=lambda span: span.start_s)
    assert (len(thinks), lost.outcome) == (9, "failed")
    assert lost.end_s <= min(think.start_s for think in thinks) + 1e-5
    assert "1 call got no result" in client.warnings
