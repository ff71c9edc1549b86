"""Runs a command beside a scripted stand-in for OpenAI's server, so that an agent can be tried with no key.

    python examples/stand_in_model.py python examples/orders_agent.py

It asks for the next action of a fixed plan, and counts four bytes as a token. It takes 0.3 s over a call, or 1 s if the
call has screenshots.
"""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

THINK_S = 0.3
PLAN = [
    ("Search", "4 orders"),
    ("Export", "Exported"),
    ("Search", "4 orders"),
    ("Export", "Exported"),
    ("Archive", "Archive these orders?"),
]
"""Each button to click, and what the page must then show."""
KEYS = ["4", "0", "9", "6", "Escape"]
"""For the pixel agent. Each must change the screen."""
PIXEL_THINK_S, SCREENSHOT_TOKENS = 1.0, 1200


def screenshots_in(messages: list[dict]) -> list[str]:
    parts = [part for message in messages if isinstance(message.get("content"), list) for part in message["content"]]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def tool_call(number: int, name: str, **arguments: str) -> dict:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"id": f"call{number}", "type": "function", "function": function}]}


def reply_to_screenshots(shots: list[str]) -> dict:
    if len(shots) > 1 and shots[-1] == shots[-2]:
        return {"role": "assistant", "content": "failed"}
    if len(shots) > len(KEYS):
        return {"role": "assistant", "content": "done"}
    return tool_call(len(shots), "computer", action="key", text=KEYS[len(shots) - 1])


def reply(messages: list[dict]) -> dict:
    seen = [message["content"] for message in messages if message["role"] == "tool"]
    if seen and PLAN[len(seen) - 1][1] not in seen[-1]:
        return {"role": "assistant", "content": "failed"}
    if len(seen) == len(PLAN):
        return {"role": "assistant", "content": "done"}
    return tool_call(len(seen), "click", button=PLAN[len(seen)][0])


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        shots = screenshots_in(request["messages"])
        message = reply_to_screenshots(shots) if shots else reply(request["messages"])
        prompt_tokens = (len(body) - sum(map(len, shots))) // 4 + SCREENSHOT_TOKENS * len(shots)
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": len(json.dumps(message)) // 4}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        time.sleep(PIXEL_THINK_S if shots else THINK_S)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": request["model"], "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/v1"
    sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"OPENAI_BASE_URL": address}))
