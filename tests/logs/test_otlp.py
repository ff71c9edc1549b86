import json

import pytest

from tests.logs.builders import counts, figures, save, split


def span(id, parent, start_s, end_s, operation=None, trace="t", **attributes):
    values = {key.replace("__", "."): value for key, value in attributes.items()}
    values |= {"operation.name": operation} if operation else {}
    return {
        "traceId": trace,
        "spanId": id,
        "parentSpanId": parent,
        "startTimeUnixNano": str((1_777_000_000 + start_s) * 10**9),
        "endTimeUnixNano": (1_777_000_000 + end_s) * 10**9,
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
            for key, value in values.items()
        ],
    }


def chat(id, parent, start_s, end_s, input=1000, **more):
    usage = {"usage__input_tokens": input, "usage__output_tokens": 10}
    return span(id, parent, start_s, end_s, "chat", request__model="gpt-4.1-mini", **usage, **more)


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "spans.json"


@pytest.mark.parametrize("cache", ["usage__cache_read_input_tokens", "usage__cache_read__input_tokens"])
def test_nested_usage_counts_once_with_the_innermost_cache_count_inside_the_input(log, cache):
    agent = span("r", "", 0, 5, "invoke_agent", usage__input_tokens=1000)
    variant = figures(save(log, export(agent, chat("o", "r", 0, 4), chat("i", "o", 1, 4, **{cache: 800}))))
    assert (variant["model_calls"], counts(variant), split(variant)) == (1, (200, 0, 800, 10), (5, 3, 0, 0, 2))
    assert variant["cost_usd"] == pytest.approx((200 * 0.4 + 800 * 0.1 + 10 * 1.6) / 1e6)


def test_a_tool_inside_a_model_span_is_device_time(log):
    save(log, export(chat("m", "", 0, 10), span("t", "m", 3, 10, "execute_tool", tool__name="click")))
    assert split(figures(log)) == (10, 3, 7, 0, 0)


def test_a_call_made_by_a_tool_does_not_hide_the_call_that_asked_for_the_tool(log):
    save(log, export(chat("m", "", 0, 9), span("t", "m", 3, 9, "execute_tool"), chat("c", "t", 4, 8, input=50)))
    assert counts(figures(log)) == (1050, 0, 0, 20)


def test_tempo_s_envelope_and_indented_json_read_the_same(log):
    log.write_text(
        json.dumps({"batches": [{"instrumentationLibrarySpans": [{"spans": [chat("m", "", 0, 2)]}]}]}, indent=2)
    )
    assert counts(figures(log)) == (1000, 0, 0, 10)


def test_each_trace_of_a_collector_s_file_is_an_episode(log):
    save(
        log,
        *(
            export(span("r", "", 0, end, "invoke_agent", t), chat("m", "r", 0, 1, trace=t))
            for t, end in (("a", 2), ("b", 4))
        ),
    )
    variant = figures(log)
    assert (variant["episodes"], variant["time_s"]) == (2, 3)


def test_calls_with_no_span_around_them_are_one_episode(log):
    variant = figures(save(log, export(chat("m", "", 0, 1, trace="a"), chat("n", "", 2, 3, trace="b"))))
    assert (variant["episodes"], variant["model_calls"]) == (1, 2)


def test_no_cache_count_is_not_a_cache_loss(log):
    variant = figures(save(log, export(chat("m", "r", 0, 1, input=5000), chat("n", "r", 1, 2, input=6000))))
    assert variant["breakdown"]["cache_losses"] is None
    assert "no cache counts" in variant["warnings"]


def test_a_damaged_span_is_counted_and_the_rest_are_read(log):
    variant = figures(save(log, export(chat("m", "", 0, 1), {"spanId": "x"})))
    assert variant["model_calls"] == 1
    assert "1 damaged span" in variant["warnings"]
