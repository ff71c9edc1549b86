"""Each way of making a call, and each thing that a response may bill. Dollars are by hand, from list prices."""

import json
import threading
import time
from datetime import UTC, datetime

import pytest
from websockets.sync.server import serve

from costmodel._record.joining import open_inbox
from costmodel._record.model_proxy.bookkeeping import AgentRun, EpisodeBook, GivenPrices
from costmodel._record.model_proxy.exchanges import Body, Exchange
from costmodel._record.outputs import Warnings
from costmodel._trace.run_file import RunWriter
from tests.agent.conftest import point_at
from tests.agent.model_server import responses

ASKED = {"messages": [{"role": "user", "content": "go"}]}
CHAT, RESPONSES, MESSAGES, INTERACTIONS = "/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1/interactions"


@pytest.fixture
def played(tmp_path, monkeypatch):
    """The episode of exchanges a second apart. Each is a path, a request or None, and a response or its events."""
    monkeypatch.setattr(time, "time", datetime(2026, 12, 15, tzinfo=UTC).timestamp)
    monkeypatch.setattr(time, "sleep", lambda _: None)

    def play(*exchanges, host="gateway.test"):
        with open_inbox() as inbox, RunWriter(tmp_path / "run.jsonl", overwrite=True) as writer:
            book, at_s = EpisodeBook(AgentRun(writer, GivenPrices(), inbox, Warnings()), 1), time.perf_counter()
            for path, request, response in exchanges:
                streamed = isinstance(response, list)
                text = (
                    "".join(f"data: {json.dumps(each)}\n\n" for each in response) if streamed else json.dumps(response)
                )
                bodies = [Body("", [(at_s + 0.5, each.encode())]) for each in (json.dumps(request), text)]
                book.add(Exchange(host, "POST" if request else "GET", path, at_s, *bodies, at_s + 0.5, 200, streamed))
                at_s += 1
            book.end(at_s, None)
        (episode,) = writer.trace.episodes.values()
        billed = [span for span in episode.spans if span.tokens]
        episode.usd = sum(span.rates.usd(span.tokens.buckets()) + span.fees_usd for span in billed)
        episode.unpriced = [name for span in billed for name in span.unpriced]
        return episode

    return play


def response(*output, model="gpt-5.5", **more):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return {"id": "r", "model": model, "status": "completed", "output": list(output), "usage": usage} | more


def chat(model, **usage):
    return CHAT, ASKED, {"model": model, "choices": [{"finish_reason": "stop"}], "usage": usage}


def gemini(model, grounding=None, **usage):
    candidate = {"finishReason": "STOP", "groundingMetadata": grounding}
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 100} | usage
    return (
        f"/v1beta/models/{model}:generateContent",
        {"contents": []},
        {"candidates": [candidate], "usageMetadata": usage},
    )


def messages(start, delta):
    opening = {"type": "message_start", "message": {"model": "claude-sonnet-4-6", "usage": start}}
    return MESSAGES, ASKED, [opening, {"type": "message_delta", "usage": delta}, {"type": "message_stop"}]


SEARCH, OPEN = ({"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page"))
QUERIES = {"webSearchQueries": ["a", "b", "a", ""]}
SONNET = {"model": "claude-sonnet-4-6", "prompt_tokens": 1000, "completion_tokens": 100}
CACHED = {"input_tokens": 100, "cache_read_input_tokens": 900}
_COUNTED = {"prompt_tokens": 1000, "completion_tokens": 100, "cached_tokens": 900}
BILLS = {
    "searches": ((RESPONSES, {"input": "go"}, response(SEARCH, OPEN, SEARCH)), 8000 + 2 * 10_000),
    "file search": ((RESPONSES, {"input": "go"}, response({"type": "file_search_call"})), 8000 + 2500),
    "grounding by query": (gemini("gemini-3-flash-preview", QUERIES), 800 + 2 * 14_000),
    "grounding by call": (gemini("gemini-2.5-flash", QUERIES), 550 + 35_000),
    "image output": (
        gemini("gemini-3-pro-image-preview", candidatesTokensDetails=[{"modality": "IMAGE", "tokenCount": 90}]),
        2000 + 10 * 12 + 90 * 120,
    ),
    "audio input": (
        gemini("gemini-3-flash-preview", promptTokensDetails=[{"modality": "AUDIO", "tokenCount": 600}]),
        400 * 0.5 + 600 * 1 + 300,
    ),
    "thinking in the total": (
        chat("gemini-2.5-flash", prompt_tokens=1000, completion_tokens=100, total_tokens=1500),
        300 + 500 * 2.5,
    ),
    "writes in the prompt": (chat(**SONNET, cache_creation_input_tokens=600), 400 * 3 + 600 * 3.75 + 1500),
    "writes beside the prompt": (
        chat(**SONNET, cache_creation_input_tokens=2000, cache_read_input_tokens=900),
        100 * 3 + 2000 * 3.75 + 900 * 0.3 + 1500,
    ),
    "its own bill": (chat(**SONNET, cost=0.0045, cost_details={"upstream_inference_cost": 0.0045}), 4500),
    "usage in the choice": (
        (CHAT, ASKED, [{"model": "claude-sonnet-4-6", "choices": [{"finish_reason": "stop", "usage": _COUNTED}]}]),
        300 + 270 + 1500,
    ),
    "start corrected": (messages({"input_tokens": 1000}, CACHED | {"output_tokens": 100}), 300 + 270 + 1500),
    "start estimated": (messages({"input_tokens": 1300}, {"input_tokens": 1000, "output_tokens": 100}), 4500),
    "end zeroed": (messages(CACHED, dict.fromkeys(CACHED, 0) | {"output_tokens": 100}), 300 + 270 + 1500),
}


@pytest.mark.parametrize("name", BILLS)
def test_each_bill_is_whole_and_draws_no_warning(played, name):
    exchange, millionths = BILLS[name]
    episode = played(exchange)
    assert (episode.usd, episode.unpriced, episode.warnings) == (pytest.approx(millionths / 1e6), [], [])


@pytest.mark.parametrize(
    ("exchange", "name"),
    [
        ((RESPONSES, {"input": "go"}, response({"type": "image_generation_call"})), "image_generation"),
        (gemini("gemini-2.5-flash", {"groundingChunks": [{"maps": {}}]}), "google_maps"),
        (chat(**SONNET, new_tokens=5), "new_tokens"),
        (chat(**SONNET, total_tokens=9000), "tokens that only the total shows"),
        (chat(**SONNET, cost=0.02), "the rest of the response's own bill"),
    ],
)
def test_what_has_no_price_makes_the_bill_a_lower_bound(played, exchange, name):
    episode = played(exchange)
    assert (episode.unpriced, len(episode.warnings)) == ([name], 1)


def test_a_regional_host_is_priced_for_its_region_or_makes_a_lower_bound(played):
    episode = played((RESPONSES, {"input": "go"}, response()), host="eu.api.openai.com")
    assert episode.spans[0].modifiers.region == "eu"
    assert episode.unpriced == ["region eu"]


def test_a_background_response_is_one_call_until_it_is_fetched_whole(played):
    queued = response(status="queued", usage=None)
    fetch = f"{RESPONSES}/r", None
    episode = played((RESPONSES, {"input": "go"}, queued), (*fetch, queued), *[(*fetch, response())] * 2)
    (call,) = episode.spans
    assert (episode.usd, call.duration_s, episode.warnings) == (pytest.approx(0.008), pytest.approx(2.5), [])
    unfetched = played((RESPONSES, {"input": "go"}, queued))
    assert (unfetched.spans[0].tokens, "never fetched" in unfetched.warnings[0]) == (None, True)


def test_compaction_is_billed_within_its_conversation(played):
    request = {"model": "gpt-5.5", "instructions": "rules", "input": [{"role": "user", "content": "go"}]}
    later = request | {"input": [*request["input"], {"type": "compaction", "encrypted_content": "x"}]}
    compacted = response(id="c", model=None, status=None)
    episode = played(
        *[(RESPONSES, request, response()), (f"{RESPONSES}/compact", request, compacted)],
        (RESPONSES, later, response()),
    )
    billed = [(span.kind, span.purpose, span.agent) for span in episode.spans if span.tokens]
    assert billed == [("model", None, None), ("other", "compaction", None), ("model", None, None)]
    assert episode.usd == pytest.approx(0.024)


def test_interactions_are_calls_with_tools_and_a_kept_history(played):
    usage = {"total_input_tokens": 1000, "total_output_tokens": 40, "total_thought_tokens": 60, "total_tokens": 1100}
    head = {"id": "a", "model": "gemini-3-flash-preview"}
    events = [
        {"event_type": "interaction.created", "interaction": head | {"status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": {"type": "function_call", "id": "c", "name": "computer"}},
        {
            "event_type": "step.delta",
            "index": 0,
            "delta": {"type": "arguments_delta", "arguments": '{"action":"zoom"}'},
        },
        {"event_type": "interaction.completed", "interaction": head | {"status": "requires_action", "usage": usage}},
    ]
    result = {"input": [{"type": "function_result", "call_id": "c", "result": "page"}], "previous_interaction_id": "a"}
    searched = usage | {"grounding_tool_count": [{"type": "google_search", "count": 1}]}
    episode = played(
        (INTERACTIONS, {"input": "go", "system_instruction": "rules"}, events),
        (INTERACTIONS, result, head | {"id": "b", "status": "completed", "usage": searched}),
    )
    _, look, second = episode.spans
    assert (look.purpose, look.returned.text_bytes, episode.usd) == ("look", 4, pytest.approx(2 * 0.0008 + 0.014))
    assert (second.prompt.kept, [part.kind for part in second.prompt.added]) == (2, ["output", "result"])


def test_responses_over_a_compressed_websocket_are_calls(record, monkeypatch):
    def answer(link):
        for number, _ in enumerate(link):
            for event in responses("gpt-5.5", 1000, 0, 100, f"c{number}")[1]:
                link.send(json.dumps(event))

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(monkeypatch, f"http://127.0.0.1:{server.socket.getsockname()[1]}")
        done = record("""
            from websockets.sync.client import connect
            with connect("ws" + OPENAI[4:] + "/responses", proxy=None) as link:
                assert link.protocol.extensions
                for more in ({}, {"previous_response_id": "resp_c0"}):
                    link.send(iter(json.dumps({"type": "response.create", "input": "secret", **more}).partition(",")))
                    while "response.completed" not in link.recv():
                        pass
        """)
    assert [(call.tokens.total, call.agent, call.prompt.kept) for call in done.calls] == [
        (1100, None, 0),
        (1100, None, 1),
    ]
    assert "warning" not in done.stderr
