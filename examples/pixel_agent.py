"""A small pixel agent for an X11 desktop. It presses a key, sleeps two seconds, and sends its model a screenshot."""

import base64
import io
import json
import os
import subprocess
import sys
import time
from urllib.request import Request, urlopen

from PIL import ImageGrab

KEY = {"type": "object", "properties": {"action": {"enum": ["key"]}, "text": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "computer", "parameters": KEY}}]


def press(key: str) -> None:
    subprocess.run(["xdotool", "key", key], check=True)
    time.sleep(2)


def screenshot() -> dict:
    ImageGrab.grab().save(file := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def ask(messages: list[dict]) -> dict:
    body = json.dumps({"model": "gpt-5.4", "messages": messages, "tools": TOOLS}).encode()
    request = Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body, {"Content-Type": "application/json"})
    with urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def main() -> int:
    task = {"type": "text", "text": "Enter 4096 in the calculator, and then clear it."}
    messages = [{"role": "user", "content": [task, screenshot()]}]
    while calls := (answer := ask(messages)).get("tool_calls"):
        press(json.loads(calls[0]["function"]["arguments"])["text"])
        result = {"role": "tool", "tool_call_id": calls[0]["id"], "content": "Pressed."}
        messages += [answer, result, {"role": "user", "content": [screenshot()]}]
    return 0 if answer["content"] == "done" else 1


if __name__ == "__main__":
    sys.exit(main())
