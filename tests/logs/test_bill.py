"""Every place where a log reports usage. Dollars are worked out by hand from the vendors' list prices."""

import gzip
import json
from pathlib import Path

import pyarrow
import pytest

from costmodel import api
from costmodel._trace.run_file import read_run
from tests.logs import test_codex as codex
from tests.logs import test_otlp as otel
from tests.logs import test_speedrun
from tests.logs.builders import (
    SONNET,
    counts,
    ending,
    figures,
    model_usage,
    picture,
    prompt,
    reply,
    result,
    save,
    split,
    stamp,
    streamed,
    usage,
    usd,
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def using(line, **more):
    line["message"]["usage"] |= more
    return line


def test_an_advisor_is_billed_and_the_context_is_one_iteration(log):
    advisor = usage(input=9000) | {"type": "advisor_message", "model": "claude-opus-4-7"}
    iterations = [usage(input=600_000), advisor, usage(input=700_000)]
    variant = figures(save(log, prompt(0), using(reply(1, "a", input=1_300_000), iterations=iterations)))
    assert (variant["cost_usd"], variant["warnings"]) == (pytest.approx(1.3 * 3 + 0.009 * 5), "")


@pytest.mark.parametrize(
    ("more", "cost_usd", "warning"),
    [
        ({"speed": "fast"}, 0.1, ""),
        ({"server_tool_use": {"web_search_requests": 3}}, 0.08, ""),
        ({"inference_geo": "us"}, 0.05, "region us"),
        ({"audio_tokens": 4}, 0.05, "audio_tokens"),
        ({"output_tokens": 200_000}, 5.05, "an output is beyond"),
        ({"input_tokens": 2_000_000}, 10, "a context is beyond"),
    ],
)
def test_the_rest_of_a_usage_is_priced_or_named(log, more, cost_usd, warning):
    variant = figures(save(log, prompt(0), using(reply(1, "a", model="claude-opus-5", input=10_000), **more)))
    assert variant["cost_usd"] == pytest.approx(cost_usd)
    assert sum(row["cost_usd"] for row in variant["breakdown"]["by_bucket"]) == pytest.approx(cost_usd)
    assert warning in variant["warnings"] if warning else not variant["warnings"]
    assert str(log) not in api.profile(log).render("html")


def test_responses_that_share_an_id_are_told_apart(log):
    lines = [each for n in range(3) for each in (reply(3 * n + 2, "x", "Bash", input=100 + n), result(3 * n + 3, "x"))]
    variant = figures(save(log, prompt(0), lines))
    assert (variant["model_calls"], variant["cost_usd"], variant["device_s"]) == (3, usd(input=303), 3)


def test_a_resumed_stream_pays_only_for_its_own_calls(tmp_path):
    save(tmp_path / "1.jsonl", streamed("a", write=8000), ending(5, 4, 0.0315, write=8000, output=100))
    so_far = {SONNET: model_usage(write=8000, read=8000, output=150)}
    second = save(tmp_path / "2.jsonl", streamed("b", read=8000), ending(2, 1, 0.03465, so_far, read=8000, output=50))
    assert list(api.profile(tmp_path).episodes["cost_usd"]) == [usd(write=8000, output=100), usd(read=8000, output=50)]
    assert figures(second)["cost_usd"] == usd(read=8000, output=50)
    assert "resumed" in figures(second)["warnings"]


def test_a_stream_s_totals_give_lifetimes_and_searches(log):
    totals = {SONNET: model_usage(write=1000, cacheCreationEphemeral1hInputTokens=1000, webSearchRequests=2)}
    variant = figures(save(log, streamed("a"), ending(2, 1, 0.026, totals)))
    assert (variant["cost_usd"], variant["breakdown"]["reported_bill"]["causes"]) == (pytest.approx(0.026), [])


def test_codex_bills_a_compaction_that_only_a_usage_record_holds(log):
    def record(at_s, id, *tokens):
        names = ("input_tokens", "cached_input_tokens", "output_tokens")
        return codex.line(at_s, "token_usage_record", response_id=id, usage=dict(zip(names, tokens, strict=True)))

    first = [codex.turn(0), codex.said(1), record(1, "a", 1000, 400, 50), codex.count(1, (1000, 400, 50))]
    variant = figures(save(log, codex.start(0, "p"), first, record(9, "b", 700, 0, 20), codex.line(9, "compacted")))
    assert (variant["model_calls"], counts(variant), split(variant)) == (1, (1300, 0, 400, 70), (9, 1, 0, 0, 8))


def test_a_count_may_come_before_its_response(log):
    first = [codex.count(2, (900, 0, 5)), codex.said(2), codex.call(2, "x"), codex.output(3, "x")]
    variant = figures(save(log, codex.start(0, "p"), first, codex.count(5, (2000, 0, 9), (1100, 0, 4)), codex.said(5)))
    assert (variant["model_calls"], variant["breakdown"]["by_tool"][0]["result_tokens"]) == (2, 195)


def test_codex_s_service_tier_is_priced(log):
    tier = codex.line(0, "event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"})
    save(log, codex.start(0, "p", "gpt-5.5"), tier, codex.first_turn(0))
    log.write_text(log.read_text().replace("2026-05-01", "2026-12-01"))
    assert figures(log)["cost_usd"] == pytest.approx((600 * 12.5 + 400 * 1.25 + 50 * 75) / 1e6)


def test_compressed_logs_are_read_and_other_endings_are_counted(tmp_path):
    texts = [save(tmp_path / f"{n}.jsonl.old", codex.start(0, n), codex.first_turn(0)).read_bytes() for n in "ab"]
    (tmp_path / "a.jsonl.zst").write_bytes(pyarrow.compress(texts[0], "zstd", asbytes=True))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(texts[1]))
    variant = figures(tmp_path)
    assert (variant["episodes"], counts(variant)) == (2, (600, 0, 400, 50))
    assert "2 files that look like a log" in variant["warnings"]


def test_a_gateway_s_response_is_device_time_and_frames_may_be_jpeg(tmp_path):
    events = test_speedrun.events()
    events.insert(3, {"event": "gateway_response", "t_mono_arrive": 100.5, "dur": 0.75})
    log = save(tmp_path / "runlog.jsonl", [json.dumps(each).replace(".png", ".jpg") for each in events])
    for name in ("frame_0.jpg", "frame_1.jpg"):
        (tmp_path / name).write_bytes(picture(8, 8, "JPEG"))
    assert (figures(log)["device_s"], figures(log)["breakdown"]["looks"]["unchanged"]) == (4.25, 1)


def _otlp(values):
    attributes = [{"key": key, "value": {"stringValue": str(value)}} for key, value in values.items()]
    return [otel.export(otel.span("m", "", 0, 2) | {"attributes": attributes})]


def _jaeger(values):
    tags = [{"key": key, "value": value} for key, value in values.items()]
    span = {"traceID": "t", "spanID": "m", "startTime": 1_777_000_000 * 10**6, "duration": 2 * 10**6, "tags": tags}
    return {"data": [{"traceID": "t", "spans": [span]}]}


def _console(values):
    times = {"start_time": stamp(0), "end_time": stamp(2)}
    return {"context": {"trace_id": "0x1", "span_id": "0x2"}, **times, "attributes": values}


_ADK = {"usage_metadata": {"cached_content_token_count": 800, "thoughts_token_count": 20}}


@pytest.mark.parametrize("envelope", [_otlp, _jaeger, _console])
@pytest.mark.parametrize(
    "values",
    [
        {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 30, "gen_ai.usage.cache_read_tokens": 800},
        {"input_tokens": 200, "output_tokens": 30, "cache_read_tokens": 800},
        {
            "llm.token_count.prompt": 1000,
            "llm.token_count.completion": 10,
            "llm.token_count.prompt_details.cache_read": 800,
            "llm.token_count.completion_details.reasoning": 20,
            "llm.token_count.total": 1030,
        },
        {
            "gen_ai.usage.input_tokens": 1000,
            "gen_ai.usage.output_tokens": 10,
            "gcp.vertex.agent.llm_response": json.dumps(_ADK),
        },
    ],
)
def test_every_spelling_in_every_kind_of_file_gives_the_same_call(log, envelope, values):
    named = {"gen_ai.request.model": "us.amazon.nova-pro-v1:0", "gen_ai.provider.name": "aws.bedrock"}
    log.write_text("starting\n" + json.dumps(envelope(values | named), indent=4) + "\ndone\n")
    variant = figures(log)
    assert (counts(variant), variant["agent_s"], variant["warnings"]) == ((200, 0, 800, 30), 2, "")
    assert variant["cost_usd"] == pytest.approx((200 * 0.8 + 800 * 0.2 + 30 * 3.2) / 1e6)


def test_structured_arguments_give_a_tool_its_role(log):
    tool = otel.span("t", "m", 1, 2, "execute_tool", tool__name="computer")
    action = {"kvlistValue": {"values": [{"key": "action", "value": {"stringValue": "screenshot"}}]}}
    tool["attributes"].append({"key": "gen_ai.tool.call.arguments", "value": action})
    assert figures(save(log, otel.export(otel.chat("m", "", 0, 2), tool)))["observe_s"] == 1


EXEC = [
    {"type": "thread.started", "thread_id": "t"},
    {"type": "turn.started"},
    {"type": "item.completed", "item": {"id": "item_0", "type": "command_execution", "command": "make"}},
    {"type": "item.completed", "item": {"id": "item_1", "type": "agent_message"}},
    {"type": "turn.completed", "usage": {"input_tokens": 400_000, "cached_input_tokens": 100_000, "output_tokens": 9}},
]
_SAID = {"id": "b", "timestamp": stamp(3), "type": "gemini", "model": "gemini-2.5-flash"}
_COUNTED = _SAID | {"tokens": {"input": 1000, "cached": 400, "output": 10, "thoughts": 30, "total": 1040}}
GEMINI = [
    {"sessionId": "s", "projectHash": "h"},
    {"id": "a", "timestamp": stamp(0), "type": "user"},
    _COUNTED,
    _COUNTED | {"toolCalls": [{"id": "c", "name": "replace", "timestamp": stamp(5), "result": [{"text": "ok"}]}]},
]


def test_codex_exec_gives_tokens_and_a_cost_once_the_model_is_named(log):
    variant = figures(save(log, EXEC))
    assert (counts(variant), variant["actions"]) == ((300_000, 0, 100_000, 9), 1)
    assert (variant["cost_usd"], variant["time_s"], variant["model_calls"]) == (None, None, None)
    assert figures(log, model="gpt-5.5")["cost_usd"] == pytest.approx(1.5 + 0.05 + 9 * 30e-6)


@pytest.mark.parametrize("records", [GEMINI, [GEMINI[0] | {"messages": [GEMINI[1], GEMINI[3]]}]])
def test_gemini_cli_counts_a_message_once_with_its_thoughts(log, records):
    variant = figures(save(log, records))
    assert (variant["model_calls"], counts(variant), split(variant)) == (1, (600, 0, 400, 40), (5, 3, 2, 0, 0))


def test_atif_gives_the_bill_and_no_split_of_the_time(log):
    metrics = {"prompt_tokens": 900, "cached_tokens": 500, "completion_tokens": 7}
    metrics["extra"] = {"cache_creation_input_tokens": 300}
    steps = [
        {"step_id": 1, "source": "user", "timestamp": stamp(0)},
        {"step_id": 2, "source": "agent", "timestamp": stamp(4), "metrics": metrics},
        {"step_id": 3, "source": "agent", "metrics": metrics, "is_copied_context": True},
    ]
    variant = figures(save(log, {"schema_version": "ATIF-v1.6", "agent": {"model_name": SONNET}, "steps": steps}))
    assert variant["cost_usd"] == usd(input=100, write=300, read=500, output=7)
    assert (variant["time_s"], variant["agent_s"], variant["device_s"]) == (4, None, None)


def test_a_browser_use_history_gives_steps_time_and_success(log):
    def step(number, action, outcome):
        times = {"step_number": number, "step_start_time": 1.7e9 + 5 * number, "step_end_time": 1.7e9 + 5 * number + 5}
        return {"model_output": {"action": [{action: {}}]}, "result": [outcome], "metadata": times}

    history = [step(1, "click", {}), step(2, "done", {"is_done": True, "success": True})]
    totals = {"total_prompt_tokens": 900, "total_prompt_cached_tokens": 500, "total_completion_tokens": 7}
    variant = figures(save(log, {"history": history, "usage": totals}), model=SONNET)
    assert (variant["model_calls"], variant["actions"], variant["time_s"], variant["agent_s"]) == (2, 1, 10, None)
    assert variant["cost_usd"] == usd(input=400, read=500, output=7)
    assert figures(save(log, {"history": history[:1]}))["failed"] == 1


def test_a_stored_call_keeps_its_fees_and_modifiers():
    path = Path(__file__).parents[1] / "formats/added/span-modifiers-and-fees.jsonl"
    call, act = read_run(path).episodes[1].spans
    assert (call.modifiers.speed, act.arguments_hash, figures(path)["cost_usd"]) == ("fast", 7, pytest.approx(0.022))
