"""An agent in which each change can really be made. Its one argument is JSON that replaces some of `SETTINGS`."""

import base64
import json
import os
import struct
import sys
import time
import uuid
import zlib
from urllib.request import Request, urlopen

SETTINGS = {
    "model": "claude-sonnet-4-6",
    "clicks": 16,
    "batch": 1,
    "returns_state": True,
    "screenshot": [1024, 768],
    "screen_bytes": 2400,
    "tools": 12,
    "system_bytes": 6000,
    "caching": True,
    "lifetime": None,
    "keep_screenshots": None,
    "keep_results": None,
    "prune_every": 1,
    "first_call": 1,
    "chunk": 1,
    "placeholder": None,
    "window": None,
    "always_looks": False,
    "explains": False,
    "reasons": False,
    "compact_at": None,
    "clock": False,
    "session_id": False,
    "sleep_s": 0,
} | json.loads(sys.argv[1])
OF_ANTHROPIC = SETTINGS["model"].startswith("claude")


def picture():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    width, height = SETTINGS["screenshot"]
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width // 8 + 1) * height)))
    png = (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"tEXt", b"n\0" + uuid.uuid4().hex.encode())
        + pixels
        + chunk(b"IEND", b"")
    )
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()},
    }


def text(words):
    return {"type": "text", "text": words}


def run_tool(name, is_last):
    time.sleep(SETTINGS["sleep_s"] if name == "click" and is_last else 0)
    if name == "click" and not (SETTINGS["returns_state"] and (is_last or SETTINGS["always_looks"])):
        return [text("Clicked")]
    screen = text(f"Screen {uuid.uuid4().hex}".ljust(SETTINGS["screen_bytes"], "."))
    return [screen, picture()] if SETTINGS["screenshot"] else [screen]


def prune(messages):
    results = [block for each in messages for block in each["content"] if block["type"] == "tool_result"]
    if SETTINGS["keep_results"] is not None:
        for block in results[: -SETTINGS["keep_results"]]:
            block["content"] = [text("Cleared")]
    if SETTINGS["keep_screenshots"] is not None:
        old = [each for each in results if each["content"][-1]["type"] == "image"][: -SETTINGS["keep_screenshots"]]
        for block in old[: len(old) // SETTINGS["chunk"] * SETTINGS["chunk"]]:
            block["content"][-1:] = [text(SETTINGS["placeholder"])] if SETTINGS["placeholder"] else []
    if SETTINGS["window"]:
        del messages[1 : -2 * SETTINGS["window"]]


def post(url, body):
    with urlopen(
        Request(url, json.dumps({"model": SETTINGS["model"], **body}).encode(), {"content-type": "application/json"})
    ) as reply:
        return json.load(reply)


def ask_anthropic(system, tools, messages):
    body = json.loads(json.dumps({"system": [text(system)], "tools": tools, "messages": messages}))
    for block in (body["system"][-1], body["messages"][-1]["content"][-1]) if SETTINGS["caching"] else ():
        block["cache_control"] = {"type": "ephemeral"} | ({"ttl": SETTINGS["lifetime"]} if SETTINGS["lifetime"] else {})
    answer = post(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body)
    return answer["content"]


def ask_openai(system, tools, messages):
    chat = [{"role": "system", "content": system}]
    for block in (block for each in messages for block in each["content"]):
        if block["type"] == "tool_use":
            call = {
                "id": block["id"],
                "type": "function",
                "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
            }
            chat.append({"role": "assistant", "content": None, "tool_calls": [call]})
        elif block["type"] == "tool_result":
            chat.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"][0]["text"]})
            # A tool's message cannot hold an image.
            if source := block["content"][-1].get("source"):
                image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{source['data']}"}}
                chat.append({"role": "user", "content": [image]})
        else:
            chat.append({"role": "user", "content": block["text"]})
    answer = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"tools": tools, "messages": chat})
    calls = [(call["id"], call["function"]) for call in answer["choices"][0]["message"]["tool_calls"]]
    return [
        {"type": "tool_use", "id": id, "name": call["name"], "input": json.loads(call["arguments"])}
        for id, call in calls
    ]


def main():
    session, ask = uuid.uuid4().hex, ask_anthropic if OF_ANTHROPIC else ask_openai
    tools = [{"name": f"tool{n}", "description": "d" * 600, "input_schema": {}} for n in range(SETTINGS["tools"])]
    habits = "".join(f", {habit}" for habit in ("explains", "reasons") if SETTINGS[habit])
    task = text(f"Task {session}: {SETTINGS['clicks']} clicks, {SETTINGS['batch']} at a time{habits}")
    messages = [{"role": "user", "content": [task]}]
    for call in range(SETTINGS["first_call"], 200):
        system = f"{time.time() if SETTINGS['clock'] else ''}{session if SETTINGS['session_id'] else ''}".ljust(
            SETTINGS["system_bytes"], "p"
        )
        if call % SETTINGS["prune_every"] == 0:
            prune(messages)
        if SETTINGS["compact_at"] and len(json.dumps([tools, system, messages])) / 4 > SETTINGS["compact_at"]:
            asking = [*messages[:-1], {"role": "user", "content": [*messages[-1]["content"], text("Summarise")]}]
            messages = [{"role": "user", "content": [task, *ask(system, tools, asking)]}]
        content = ask(system, tools, messages)
        if not (uses := [block for block in content if block["type"] == "tool_use"]):
            return
        results = [
            {"type": "tool_result", "tool_use_id": use["id"], "content": run_tool(use["name"], use is uses[-1])}
            for use in uses
        ]
        messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results}]


main()
