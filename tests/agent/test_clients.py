"""The vendors' real clients, and a framework, through the proxy."""

import json
from pathlib import Path

import pytest

from costmodel import api
from tests.agent.conftest import KEY
from tests.agent.model_server import FIRST_TOKEN_S, REST_S, TEXT, USAGE
from tests.agent.sdk_agents import TOOL_S


def test_each_client_gets_its_answer_and_each_call_is_measured_exactly(record, server):
    """In one process, since importing the clients takes seconds."""
    done = record(f"""
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from sdk_agents import *
        said = [on(stream) for on in (on_anthropic, on_chat, on_responses, on_gemini) for stream in (False, True)]
        print(json.dumps([*said, on_pydantic_ai()]))
    """)
    assert json.loads(done.stdout.splitlines()[-1]) == [TEXT] * 9
    assert "warning" not in done.stderr
    assert all(KEY in str(headers) for _, headers, _ in server.seen)
    agents = list(dict.fromkeys(span.agent for span in done.spans))
    assert len(agents) == 9
    models = ["claude-sonnet-5-5"] * 2 + ["gpt-5.5"] * 4 + ["gemini-2.5-flash"] * 2 + ["claude-sonnet-5-5"]
    for place, (agent, model) in enumerate(zip(agents, models, strict=True)):
        spans = [span for span in done.spans if span.agent == agent]
        calls, tools = spans[::2], spans[1::2]
        assert [(span.kind, span.step) for span in spans] == [
            ("model", 1), ("act", 1), ("model", 2), ("act", 2), ("model", 3)
        ]  # fmt: skip
        assert [
            (each.input + each.cache_write, each.cache_read, each.output) for each in (c.tokens for c in calls)
        ] == USAGE
        assert {(call.model, call.basis) for call in calls} == {(model, "measured")}
        assert [call.changed and call.changed.part for call in calls] == [None, "nothing", "nothing"]
        assert [tool.tool for tool in tools] == ["click"] * 2
        # Gemini's client runs a tool while the stream that asked for it is still open.
        assert place == 7 or all(tool.duration_s >= TOOL_S for tool in tools)
        assert all(tool.returned.text_bytes >= len("secret page") for tool in tools)
        if place % 2:
            assert all(FIRST_TOKEN_S <= call.first_token_s <= call.duration_s for call in calls)
            assert all(call.duration_s >= FIRST_TOKEN_S + REST_S for call in calls)
        elif place < 8:
            assert {call.first_token_s for call in calls} == {None}

    (variant,) = api.profile(done.path).to_dict()["variants"]
    firsts = [call.first_token_s for call in done.calls if call.first_token_s]
    assert variant["first_token_s"] == pytest.approx(sum(firsts) / len(firsts), abs=1e-4)
    tokens = {row["bucket"]: row["tokens"] for row in variant["breakdown"]["by_bucket"]}
    assert (variant["model_calls"], variant["actions"], tokens["output"]) == (27, 18, 9 * 120)
    assert variant["breakdown"]["cache_losses"]["count"] == 0
