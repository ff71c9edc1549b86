"""A model server that bills by the vendors' documented cache rules. It shares no code with costmodel.

The model is a script: it clicks, asks for a screenshot if the click gave none, and stops after the number of clicks
that its task names. A block's tokens are a quarter of its JSON's bytes, and an image's follow the vendor's rule.
"""

import base64
import io
import json
import math
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from os.path import commonprefix

from PIL import Image

LEAST_TOKENS = {"claude-sonnet-4-6": 1024, "claude-haiku-4-5": 4096, "gpt-4o": 1024}


def size_of(data):
    return Image.open(io.BytesIO(base64.b64decode(data))).size


def tokens_of(block):
    if block.get("type") == "image":
        width, height = size_of(block["source"]["data"])
        return math.ceil(width / 28) * math.ceil(height / 28)
    if isinstance(block.get("content"), list):
        return 10 + sum(map(tokens_of, block["content"]))
    return len(json.dumps(block)) // 4


class BillingServer(ThreadingHTTPServer):
    """No test lasts five minutes, so nothing expires."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entries, self.prompts, self.clicks = set(), [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def by_marks(self, body):
        """An entry is written at each mark, and is found from a mark that is fewer than 20 blocks after it."""
        blocks = [*body["tools"], *body["system"], *(block for each in body["messages"] for block in each["content"])]
        marks = {place: block.pop("cache_control") for place, block in enumerate(blocks, 1) if "cache_control" in block}
        prefixes, ends = [body["model"]], [0]
        for block in blocks:
            prefixes.append(hash((prefixes[-1], json.dumps(block))))
            ends.append(ends[-1] + tokens_of(block))
        marks = {place: mark for place, mark in marks.items() if ends[place] >= LEAST_TOKENS[body["model"]]}
        found = [at for place in marks for at in range(max(1, place - 19), place + 1) if prefixes[at] in self.entries]
        self.entries |= {prefixes[place] for place in marks}
        read, stored = ends[max(found, default=0)], ends[max(marks, default=0)]
        long = stored - read if any(mark.get("ttl") == "1h" for mark in marks.values()) else 0
        return {
            "input_tokens": ends[-1] - stored,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": stored - read,
            "cache_creation": {"ephemeral_1h_input_tokens": long, "ephemeral_5m_input_tokens": stored - read - long},
        }

    def by_prefix(self, body):
        """The longest start that an earlier prompt shares is cached, in steps of 128 tokens, from 1,024."""
        # GPT-4o counts 765 tokens for a screenshot of 1024x768.
        text = json.dumps([body["tools"], *body["messages"]])
        text = re.sub(r'{"type": "image_url".*?}}', lambda image: str(hash(image[0])).ljust(4 * 765), text)
        shared = max((len(commonprefix([text, earlier])) // 4 for earlier in self.prompts), default=0)  # noqa: RUF071 - text, not paths
        self.prompts.append(text)
        cached = shared // 128 * 128 if shared >= LEAST_TOKENS[body["model"]] else 0
        return {"prompt_tokens": len(text) // 4, "prompt_tokens_details": {"cached_tokens": cached}}

    def decide(self, body):
        """The text and the tool calls of the next answer."""
        sent, last = json.dumps(body["messages"]), json.dumps(body["messages"][-1])
        task, wanted, batch = re.search(r"Task (\w+): (\d+) clicks, (\d+) at a time", sent).groups()
        done = self.clicks.setdefault(task, 0)
        if "Summarise" in last:
            return uuid.uuid4().hex.ljust(3970, "s"), []
        if "Clicked" in last and "Screen" not in last:
            return "I will look at what that did.", ["screenshot"]
        count = min(int(batch), int(wanted) - done)
        self.clicks[task] += count
        return ("e" * 800 if ", explains" in sent else None, ["click"] * count) if count else ("Done.", [])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text, tools = self.server.decide(body)
        calls = [(uuid.uuid4().hex, name, {"why": "w" * 200, "x": uuid.uuid4().hex[:4]}) for name in tools]
        if self.path.endswith("/messages"):
            content = [{"type": "text", "text": text}] if text else []
            content += [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
            usage = self.server.by_marks(body) | {"output_tokens": sum(map(tokens_of, content))}
            answer = {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}
        else:
            asked = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
                for id, name, given in calls
            ]
            message = {"role": "assistant", "content": text, "tool_calls": asked}
            # Reasoning is billed, but is not in the answer and so in no later prompt.
            reasoning = len(body["messages"]) * 53 % 400 if ", reasons" in json.dumps(body["messages"]) else 0
            usage = self.server.by_prefix(body) | {"completion_tokens": tokens_of(message) + reasoning}
            answer = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        data = json.dumps(answer | {"id": uuid.uuid4().hex, "model": body["model"], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
