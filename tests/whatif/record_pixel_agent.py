"""Records the bundled runs of a pixel agent, before and after a change: `python -m tests.whatif.record_pixel_agent`.

The agent clicks at coordinates in a real browser, and sends a screenshot after each click. As it starts out, it sleeps
for 2 s and keeps its last three screenshots. Changed, it waits with `settled` and keeps them all. The model is a script
that takes a second over each call, and bills by Anthropic's cache rules.
"""

import base64
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.request import Request, urlopen

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PLAN = ["Search", "Export"] * 8
EPISODES, THINK_S, SLEEP_S, KEPT = 4, 1, 2, 3
MARK = {"cache_control": {"type": "ephemeral"}}
SYSTEM = "Use the computer to do the task, and check the screen after each step. " * 110
TOOLS = [{"name": "computer", "description": "Use the mouse and the keyboard. " * 120, "input_schema": {}}]


@contextmanager
def orders_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto((ROOT / "scenarios/tasks/orders.html").as_uri())
        yield page


def click(page: Page, coordinate: list[int], changed: bool) -> dict:
    if changed:
        from costmodel import api

        with api.settled(page):
            page.mouse.click(*coordinate)
    else:
        page.mouse.click(*coordinate)
        time.sleep(SLEEP_S)
    data = base64.b64encode(page.screenshot()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def ask(messages: list[dict]) -> list[dict]:
    newest = messages[-1] | {"content": [messages[-1]["content"][0] | MARK]}
    system = [{"type": "text", "text": SYSTEM} | MARK]
    body = {"model": "claude-sonnet-4-6", "tools": TOOLS, "system": system, "messages": [*messages[:-1], newest]}
    url, headers = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {"content-type": "application/json"}
    with urlopen(Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)["content"]


def agent(changed: bool) -> None:
    task = {"type": "text", "text": f"Search for the orders of customer {uuid.uuid4().hex}, and export them."}
    messages, results = [{"role": "user", "content": [task]}], []
    with orders_page() as page:
        while (use := (content := ask(messages))[-1])["type"] == "tool_use":
            page.get_by_role("textbox").fill(f"Acme {len(results)}")  # so that no two screens are the same
            screenshot = click(page, use["input"]["coordinate"], changed)
            results.append({"type": "tool_result", "tool_use_id": use["id"], "content": [screenshot]})
            for old in [] if changed else results[:-KEPT]:
                old["content"] = []
            messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results[-1:]}]


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        done = len(body["messages"]) // 2
        content = [{"type": "text", "text": "The screen shows what I expected, so I will go on to the next step."}]
        for button in PLAN[done : done + 1]:
            given = {"action": "left_click", "coordinate": self.server.buttons[button]}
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


def record(name: str, buttons: dict[str, list[int]]) -> None:
    from tests.whatif.billing_server import BillingServer

    server, path = BillingServer(), ROOT / "data/runs" / f"{name}.jsonl"
    server.RequestHandlerClass, server.buttons = ScriptedModel, buttons
    command = ["costmodel", "record", "--agent", "--repeat", str(EPISODES), "--overwrite", "--out", str(path)]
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
    with orders_page() as page:
        boxes = {name: page.get_by_role("button", name=name).bounding_box() for name in PLAN[:2]}
    buttons = {name: [round(box["x"] + 9), round(box["y"] + 9)] for name, box in boxes.items()}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: record(name, buttons), ["pixel-agent", "pixel-agent-changed"]))


if __name__ == "__main__":
    agent(sys.argv[1].endswith("changed")) if sys.argv[1:] else main()
