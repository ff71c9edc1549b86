"""Records the bundled runs of a pixel agent, before and after a change: `python -m tests.whatif.record_pixel_agent`.

The agent presses keys in a real calculator on a virtual X11 screen, and sends a screenshot after each. As it starts
out, it sleeps for 2 s and keeps its last three screenshots. Changed, it waits with `settled` and keeps them all. The
model is a script that takes a second over each call, and bills by Anthropic's cache rules.
"""

import base64
import io
import json
import os
import subprocess
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.request import Request, urlopen

from PIL import ImageGrab

ROOT = Path(__file__).resolve().parents[2]
PLAN = ["4", "0", "9", "6", "Escape", "1", "2", "8", "0", "Escape", "7", "6", "8", "5", "3", "Escape"]
EPISODES, THINK_S, SLEEP_S, KEPT = 4, 1, 2, 3
MARK = {"cache_control": {"type": "ephemeral"}}
SYSTEM = "Use the computer to do the task, and check the screen after each step. " * 110
TOOLS = [{"name": "computer", "description": "Use the mouse and the keyboard. " * 120, "input_schema": {}}]


def press(key: str, changed: bool) -> dict:
    if changed:
        from costmodel import api

        with api.settled(display=os.environ["DISPLAY"]):
            subprocess.run(["xdotool", "key", key], check=True)
    else:
        subprocess.run(["xdotool", "key", key], check=True)
        time.sleep(SLEEP_S)
    ImageGrab.grab().save(file := io.BytesIO(), "PNG")
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def ask(messages: list[dict]) -> list[dict]:
    newest = messages[-1] | {"content": [messages[-1]["content"][0] | MARK]}
    system = [{"type": "text", "text": SYSTEM} | MARK]
    body = {"model": "claude-sonnet-4-6", "tools": TOOLS, "system": system, "messages": [*messages[:-1], newest]}
    url, headers = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {"content-type": "application/json"}
    with urlopen(Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)["content"]


def agent(changed: bool) -> None:
    task = {"type": "text", "text": f"Enter the three sums of order {uuid.uuid4().hex} in the calculator."}
    messages, results, last = [{"role": "user", "content": [task]}], [], None
    while (use := (content := ask(messages))[-1])["type"] == "tool_use":
        screenshot = press(use["input"]["text"], changed)
        if screenshot == last:
            sys.exit("every key changes the screen, so this look came too soon")
        last = screenshot
        results.append({"type": "tool_result", "tool_use_id": use["id"], "content": [screenshot]})
        for old in [] if changed else results[:-KEPT]:
            old["content"] = []
        messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results[-1:]}]


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        done = len(body["messages"]) // 2
        content = [{"type": "text", "text": "The screen shows what I expected, so I will go on to the next step."}]
        for key in PLAN[done : done + 1]:
            given = {"action": "key", "text": key}
            content.append({"type": "tool_use", "id": uuid.uuid4().hex, "name": "computer", "input": given})
        usage = self.server.by_marks(body) | {"output_tokens": sum(len(json.dumps(each)) // 4 for each in content)}
        answer = {"type": "message", "id": uuid.uuid4().hex, "model": body["model"], "content": content, "usage": usage}
        time.sleep(THINK_S)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer | {"stop_reason": "end_turn"}).encode())

    def log_message(self, *_: object) -> None:
        pass


def record(name: str) -> None:
    from tests.whatif.billing_server import BillingServer

    server, path = BillingServer(), ROOT / "data/runs" / f"{name}.jsonl"
    server.RequestHandlerClass = ScriptedModel
    command = [
        "sh",
        "examples/with_calculator.sh",
        "costmodel",
        "record",
        "--agent",
        "--repeat",
        str(EPISODES),
        "--overwrite",
        "--out",
        str(path),
    ]
    env = {"PATH": os.environ["PATH"], "ANTHROPIC_BASE_URL": server.url}
    subprocess.run(
        [*command, "--", "python", "-m", "tests.whatif.record_pixel_agent", name], env=env, cwd=ROOT, check=True
    )
    # The proxy cannot know that the model was a script.
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for each in records:
        if each.get("kind") == "model":
            each["basis"] = "scripted"
        if each["type"] == "variant":
            each["tokens_basis"] = "estimated"
    path.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records))


def main() -> None:
    record("pixel-agent")
    record("pixel-agent-changed")


if __name__ == "__main__":
    agent(sys.argv[1].endswith("changed")) if sys.argv[1:] else main()
