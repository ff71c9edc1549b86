"""Which conversation a call belongs to, why its cache missed, and what lies between its calls."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._record.model_proxy.exchanges import Body
from costmodel._record.model_proxy.prompts import first_change
from costmodel._record.model_proxy.timeline import fill_gap
from costmodel._record.model_proxy.wires.formats import format_of
from costmodel._trace.records import PromptChange, Span
from costmodel._trace.run_file import read_run


def said(texts, role="assistant", content=lambda text: {"content": text}):
    return [{"role": role if place % 2 else "user", **content(text)} for place, text in enumerate(texts)]


REQUESTS = {
    "/v1/messages": lambda tools, system, texts: {"tools": tools, "system": system, "messages": said(texts)},
    "/v1/chat/completions": lambda tools, system, texts: {
        "tools": tools,
        "messages": [{"role": "system", "content": system}, *said(texts)],
    },
    "/v1/responses": lambda tools, system, texts: {"tools": tools, "instructions": system, "input": said(texts)},
    "/v1beta/models/g:generateContent": lambda tools, system, texts: {
        "tools": tools,
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": said(texts, "model", lambda text: {"parts": [{"text": text}]}),
    },
}
A, B = {"name": "a"}, {"name": "b"}


def prompt(path, request):
    return format_of(path).read_request(json.dumps(request).encode(), path)


@pytest.mark.parametrize("path", REQUESTS)
@pytest.mark.parametrize(
    ("later", "part", "message"),
    [
        (([A, B], "s", "12345"), "nothing", None),
        (([A, B], "s", "123"), "nothing", None),
        (([B, A], "s", "12345"), "tools", None),
        (([A], "t", "x2345"), "tools", None),
        (([A, B], "t", "x2345"), "system", None),
        (([A, B], "s", "12x45"), "history", 3),
        (([A, B], "s", "345"), "history", 1),
    ],
)
def test_the_first_change_is_named_in_each_format(path, later, part, message):
    old, new = (prompt(path, REQUESTS[path](*parts)) for parts in (([A, B], "s", "123"), later))
    assert first_change(old, new) == PromptChange(part, message and message + ("chat" in path))


def test_a_cache_mark_that_moves_on_is_no_change():
    marked = {"role": "user", "content": [{"type": "text", "text": "1", "cache_control": {"type": "ephemeral"}}]}
    old, new = (prompt("/v1/messages", {"messages": each}) for each in ([marked], said("123")))
    assert first_change(old, new).part == "nothing"


@given(
    st.lists(st.text("ab \u2028é:", min_size=1).map(lambda text: f"<{text}>"), max_size=5),
    st.integers(1, 9),
    st.booleans(),
)
def test_events_are_the_same_however_a_stream_is_split(texts, size, crlf):
    stream = (
        "".join(f": ping\n\nevent: e\ndata: {text}\n\n" for text in texts)
        .replace("\n", "\r\n" if crlf else "\n")
        .encode()
    )
    body = Body("", [(at, stream[at : at + size]) for at in range(0, len(stream), size)])
    assert [data.decode() for _, data in body.events()] == texts


def test_planted_changes_are_named_in_the_profile_with_their_dollars(record, cli):
    """Each episode's third call finds nothing in the cache. The last one's prompt is unchanged."""
    done = record(
        """
        open("runs", "a").write("x")
        edited = TASK + turn(0, "other") + turn(1)
        plant = [{"tools": TOOLS * 2}, {"system": "other"}, {"messages": edited}, {}][os.path.getsize("runs") - 1]
        post().read()
        post(TASK + turn(0)).read()
        post(**{"messages": TASK + turn(0) + turn(1), "fault": "missed"} | plant).read()
        """,
        "--repeat=4",
    )
    losses = api.profile(done.path).to_dict()["variants"][0]["breakdown"]["cache_losses"]["costliest"]
    assert [(each["episode"], each["step"], each["cause"], each["message"]) for each in losses] == [
        (1, 3, "tools changed", None),
        (2, 3, "system changed", None),
        (3, 3, "history edited", 3),
        (4, 3, "prefix changed or missed", None),
    ]
    rates = done.calls[0].rates
    assert losses[0]["cost_usd"] == pytest.approx(2297 * (rates.cache_write - rates.cache_read) / 1e6)
    shown = " ".join(cli("profile", done.path, "--detail").stdout.split())
    assert "history edited at message 3" in shown
    assert "missed, though the prompt was unchanged" in shown


def test_a_call_on_the_side_and_a_child_agent_keep_their_own_threads(record):
    done = record("""
        post(TASK + turn(0) + turn(1), system="title", tools=[]).read()
        post().read()
        child = [{"role": "user", "content": "part"}]
        post(child, system="child").read()
        post(child + turn(0, "a"), system="child").read()
        post(TASK + turn(0)).read()
    """)
    side, main, child, child_again, main_again = (call.agent for call in done.calls)
    assert (main, main_again, child_again) == (None, None, child)
    assert len({side, main, child}) == 3
    assert {call.changed.part for call in done.calls if call.changed} == {"nothing"}


def test_spans_from_another_process_take_the_place_of_the_gap(record):
    done = record("""
        from costmodel._record.joining import send_span
        post().read()
        time.sleep(0.3)
        start_s = time.perf_counter()
        time.sleep(0.2)
        assert send_span("wait", start_s, time.perf_counter(), outcome="ready")
        post(TASK + turn(0)).read()
    """)
    first, act, wait, second = done.spans[:4]
    assert [(act.tool, act.basis), (wait.kind, wait.basis)] == [("click", "inferred"), ("wait", "measured")]
    assert (act.start_s, act.end_s) == pytest.approx((first.end_s, wait.start_s), abs=1e-5)
    assert wait.start_s + 0.2 <= wait.end_s <= second.start_s


def test_a_measured_tool_is_not_also_inferred():
    asked = [Span(0, 0, "act", 0, 0, "inferred", tool=name) for name in ("write", "mcp__web__click", "bash")]
    spans = fill_gap(10, 20, asked, [Span(0, 0, "act", 11, 3, "measured", tool="click")])
    assert [(span.tool, span.start_s, span.end_s) for span in spans] == [
        ("click", 11, 14),
        ("write", 14, 17),
        ("bash", 17, 20),
    ]


def test_a_stored_agent_recording_opens_whole():
    path = Path(__file__).parents[1] / "formats/added/agent-recording.jsonl"
    trace = read_run(path)
    assert (trace.warnings, trace.episodes[1].spans[-1].changed) == ([], PromptChange("history", 1))
    (variant,) = api.profile(path).to_dict()["variants"]
    assert (variant["model"], variant["first_token_s"], variant["agent_s"]) == ("claude-sonnet-5-5", 0.75, 4)
    assert variant["breakdown"]["failed_calls"] == {"count": 1, "by_outcome": {"rate_limited": 1}, "lost_s": 1.5}


DRIVER = """
import time
from mcp.server import MCPServer
server = MCPServer("web")
@server.tool()
def click() -> str:
    time.sleep(0.2)
    return "secret page"
server.run()
"""


def test_a_recording_in_front_of_the_driver_joins_the_run_though_the_client_strips_its_environment(record, write):
    driver = write("driver.py", DRIVER)
    done = record(f"""
        import anyio
        from mcp import ClientSession, StdioServerParameters, stdio_client

        async def main():
            words = ["-m", "costmodel", "record", "--out", "driver.jsonl", "--", sys.executable, {str(driver)!r}]
            async with stdio_client(StdioServerParameters(command=sys.executable, args=words)) as streams:
                async with ClientSession(*streams) as session:
                    await session.initialize()
                    messages = TASK
                    for number in range(2):
                        post(messages).read()
                        await session.call_tool("click")
                        time.sleep(0.2)
                        messages = messages + turn(number)
                    post(messages).read()
        anyio.run(main)
    """)
    assert [(span.kind, span.basis) for span in done.spans] == [("model", "measured"), ("act", "measured")] * 2 + [
        ("model", "measured")
    ]
    assert all(one.end_s <= other.start_s for one, other in pairwise(done.spans))
    (own,) = read_run(driver.with_suffix(".jsonl")).episodes.values()
    (variant,) = api.profile(done.path).to_dict()["variants"]
    assert variant["device_s"] == pytest.approx(sum(s.duration_s for s in own.spans if s.kind == "act"), abs=1e-4)


def test_the_inbox_can_be_named_beforehand(record, monkeypatch, tmp_path):
    monkeypatch.setenv("COSTMODEL_JOIN", str(tmp_path / "inbox"))
    done = record("""
        from costmodel._record.joining import send_span
        del os.environ["COSTMODEL_JOIN"]
        post().read()
        assert send_span("act", time.perf_counter(), time.perf_counter(), "inbox")
        print("junk", file=open("inbox", "a"), flush=True)
    """)
    assert [(span.tool, span.basis) for span in done.spans[1:]] == [("click", "measured")]
    assert "1 span from other processes could not be read" in done.stderr
    assert not (tmp_path / "inbox").exists()
