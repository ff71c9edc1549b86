"""Runs a command beside a scripted stand-in for OpenAI's server, so that an agent can be tried with no key.

    python examples/stand_in_model.py python examples/orders_agent.py

It takes 0.3 s over each call, asks for the next action of a fixed plan, and counts four bytes as a token.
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


def reply(messages: list[dict]) -> dict:
    seen = [message["content"] for message in messages if message["role"] == "tool"]
    if seen and PLAN[len(seen) - 1][1] not in seen[-1]:
        return {"role": "assistant", "content": "failed"}
    if len(seen) == len(PLAN):
        return {"role": "assistant", "content": "done"}
    function = {"name": "click", "arguments": json.dumps({"button": PLAN[len(seen)][0]})}
    return {"role": "assistant", "tool_calls": [{"id": f"call{len(seen)}", "type": "function", "function": function}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        message = reply(request["messages"])
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": len(json.dumps(message)) // 4}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        time.sleep(THINK_S)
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
