"""Each prompt's parts, and what a tool's result makes of its call."""

import base64
import io
import json
from pathlib import Path

import pytest
from PIL import Image

from costmodel._logs.thread import give_result
from costmodel._record.model_proxy.timeline import tool_spans
from costmodel._record.model_proxy.wires.base import AskedTool
from costmodel._record.model_proxy.wires.formats import format_of
from costmodel._trace.content import ContentBlock
from costmodel._trace.records import Mark
from costmodel._trace.run_file import read_run
from costmodel._trace.tools import tool_span


def png(colour):
    Image.new("RGB", (40, 30), colour).save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


RED, BLUE = png("red"), png("blue")
TOOLS = [{"name": "click"}]
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
MARK = {"cache_control": {"type": "ephemeral"}}


def prompt(path, request):
    return format_of(path).read_request(json.dumps(request).encode(), path)


def anthropic(image=RED, text="page"):
    shot = {"type": "image", "source": {"type": "base64", "data": image}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": text}, shot]}
    call = {"type": "tool_use", "id": "c", "name": "click", "input": {}}
    messages = [("user", "täsk"), ("assistant", [call]), ("user", [result])]
    return {"tools": TOOLS, "system": "rules", "messages": [{"role": r, "content": c} for r, c in messages]}


URL = f"data:image/png;base64,{RED}"
REQUESTS = {
    "/v1/messages": anthropic(),
    "/v1/chat/completions": {
        "tools": TOOLS,
        "messages": [
            {"role": "system", "content": "rules"},
            {"role": "user", "content": "täsk"},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": {"name": "click"}}]},
            {
                "role": "tool",
                "tool_call_id": "c",
                "content": [{"type": "text", "text": "page"}, {"type": "image_url", "image_url": {"url": URL}}],
            },
        ],
    },
    "/v1/responses": {
        "tools": TOOLS,
        "instructions": "rules",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "täsk"}]},
            {"type": "function_call", "call_id": "c", "name": "click", "arguments": "{}"},
            {
                "type": "function_call_output",
                "call_id": "c",
                "output": [{"type": "input_text", "text": "page"}, {"type": "input_image", "image_url": URL}],
            },
        ],
    },
    "/v1beta/models/g:generateContent": {
        "tools": TOOLS,
        "systemInstruction": {"parts": [{"text": "rules"}]},
        "contents": [
            {"role": "user", "parts": [{"text": "täsk"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "click"}}]},
            {
                "role": "user",
                "parts": [
                    {
                        "functionResponse": {
                            "id": "c",
                            "response": "pa",
                            "parts": [{"inlineData": {"mimeType": "image/png", "data": RED.replace("/", "_")}}],
                        }
                    }
                ],
            },
        ],
    },
}


@pytest.mark.parametrize("path", REQUESTS)
def test_each_format_gives_the_same_parts_in_the_caches_order(path):
    tools, system, task, output, result, image = parts = prompt(path, REQUESTS[path]).parts
    assert [part.kind for part in parts] == ["tools", "system", "user", "output", "result", "image"]
    assert [part.text_bytes for part in (tools, system, task, result, image)] == [len('[{"name":"click"}]'), 5, 5, 4, 0]
    assert output.text_bytes >= len("click")
    assert image == prompt("/v1/messages", anthropic()).parts[-1]
    assert (image.size, image.nested) == ((40, 30), True)


def test_a_results_hash_covers_its_text_and_not_its_image():
    red, blue, other = (prompt("/v1/messages", anthropic(*each)).parts[-2:] for each in ([RED], [BLUE], [RED, "x"]))
    assert [one == two for one, two in zip(red, blue, strict=True)] == [True, False]
    assert [one == two for one, two in zip(red, other, strict=True)] == [False, True]


def test_marks_stand_after_what_they_are_on_and_change_no_hash():
    marked = anthropic() | {"tools": [TOOLS[0] | HOUR], "system": [{"type": "text", "text": "rules"} | HOUR]}
    marked["messages"][1]["content"][0] |= MARK
    read = prompt("/v1/messages", marked | MARK)
    assert read.marks == (Mark(1, 3600), Mark(2, 3600), Mark(4), Mark(6))
    assert read.parts == prompt("/v1/messages", anthropic()).parts


def test_openais_breakpoints_and_a_gateways_marks_are_marks():
    blocks = [{"type": "text", "text": "a", "prompt_cache_breakpoint": {"mode": "explicit"}}, {"text": "b"}]
    messages = [{"role": "user", "content": blocks}, {"role": "user", "content": "c"} | HOUR]
    read = prompt("/chat/completions", {"messages": messages, "prompt_cache_options": {"ttl": "30m"}})
    assert read.marks == (Mark(1, 1800), Mark(3, 3600))


@pytest.mark.parametrize(("model", "parts"), [("claude-sonnet-4-6", 1), ("qwen3", 2)])
def test_claude_codes_attribution_is_part_of_the_prompt_only_for_another_vendors_model(model, parts):
    system = [{"type": "text", "text": text} for text in ("x-anthropic-billing-header: cch=1;", "rules")]
    assert len(prompt("/v1/messages", {"model": model, "system": system, "messages": []}).parts) == parts


def kinds(call):
    return call.prompt.kept, [part.kind for part in call.prompt.added]


def test_a_prompt_is_stored_as_what_it_adds(record):
    done = record("""
        post().read()
        post(TASK + turn(0)).read()
        post(TASK + turn(0, "cut") + turn(1)).read()
    """)
    assert [kinds(call) for call in done.calls] == [
        (0, ["tools", "system", "user"]),
        (3, ["output", "result"]),
        (4, ["result", "output", "result"]),
    ]


def test_a_history_that_the_vendor_keeps_is_kept_whole(record):
    done = record("""
        request = {"input": "secret task"}
        for number in range(3):
            reply = json.load(post(url=OPENAI + "/responses", instructions="secret", **request))
            result = {"type": "function_call_output", "call_id": f"c{number}", "output": "secret"}
            request = {"input": [result], "previous_response_id": reply["id"]}
    """)
    added = ["output", "result"]
    assert [kinds(call) for call in done.calls] == [(0, ["tools", "system", "user"]), (3, added), (5, added)]
    assert done.calls[1].prompt.added[0].text_bytes == len("click{}")


def logged(name, image, text):
    span = tool_span(name, b"{}")
    give_result(span, [ContentBlock(text, type="text"), ContentBlock(data=image, type="image")])
    return span


def recorded(name, image, text):
    return tool_spans([AskedTool("c", name, "{}")], prompt("/v1/messages", anthropic(image, text)).results)[0]


@pytest.mark.parametrize("call", [logged, recorded])
def test_an_image_makes_a_look_and_the_same_image_has_the_same_hash(call):
    read, click, changed = call("read_file", RED, "a"), call("click", RED, "b"), call("click", BLUE, "b")
    assert [(span.kind, span.purpose) for span in (read, click)] == [("observe", "look"), ("act", None)]
    assert click.returned.images == ((40, 30),)
    assert read.returned.hash == click.returned.hash != changed.returned.hash


def test_stored_parts_open_whole():
    trace = read_run(Path(__file__).parents[1] / "formats/added/prompt-parts.jsonl")
    first, _, second = trace.episodes[1].spans
    assert (trace.warnings, first.prompt.marks, second.unpriced) == ([], (Mark(1, 3600),), ("code_interpreter",))
    assert (kinds(second), second.prompt.added[-1].size) == ((2, ["output", "result", "image"]), (280, 280))


@pytest.mark.parametrize("call", [logged, recorded])
def test_a_tool_of_any_name_that_only_returns_an_image_is_a_look(call):
    assert [call(name, RED, "").kind for name in ("xyzzy", "go_back", "computer")] == ["observe", "act", "act"]


def batch(*kinds, key="type"):
    return {"actions": [{key: kind} for kind in kinds]}


@pytest.mark.parametrize(
    ("name", "arguments", "purpose", "actions"),
    [
        ("computer", batch("click", "type", "wait", "keypress", "screenshot"), None, 3),
        ("computer_batch", batch("screenshot", "left_click", "scroll", key="action"), None, 2),
        ("computer", batch("screenshot"), "look", 1),
        ("computer", batch("wait", "screenshot"), "sleep", 1),
        ("wait_5_seconds", {}, "sleep", 1),
        ("page_wait_for_timeout", {"timeout": 500}, "sleep", 1),
        ("mcp__playwright__browser_wait_for", {"time": 2}, "sleep", 1),
        ("mcp_playwright_browser_wait_for", {"text": None, "time": 2.5}, "sleep", 1),
        ("mcp__playwright__browser_wait_for", {"text": "Saved"}, "until", 1),
        ("Bash", {"command": "sleep 2s && echo done", "description": "Wait"}, "sleep", 1),
        ("shell", {"command": ["bash", "-lc", "sleep 3"]}, "sleep", 1),
        ("shell", {"command": ["sleep", "3"]}, "sleep", 1),
        ("Bash", {"command": "sleep 2 && make"}, None, 1),
        ("exec", 'text(await tools.exec_command({cmd: "sleep 1"}))', "sleep", 1),
        ("exec", 'await tools.exec_command({cmd: "sleep 1"}); await tools.click({})', None, 1),
    ],
)
def test_batches_and_sleeps_are_told_alike_in_logs_and_recordings(name, arguments, purpose, actions):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    for span in (tool_span(name, text.encode()), *tool_spans([AskedTool("c", name, text)], [])):
        assert (span.purpose, span.batch) == (purpose, actions)
