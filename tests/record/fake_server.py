"""A small MCP server for faults and protocol cases. Each request is served on a thread, so calls can overlap.

Its screen has a few buttons and a field. `tap` on Save shows "Saved" after `delay_s`. Any `view` makes the
references of earlier ones expire. Every line that it receives is appended to the file in FAKE_LOG.
"""

import base64
import io
import json
import os
import subprocess
import sys
import threading
import time

from PIL import Image, ImageDraw

NAME = sys.argv[1] if len(sys.argv) > 1 else "fake"
TOOLS = [{"name": "status", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}]
screen = {"views": 0, "value": "", "saved_at": float("inf"), "windows": 1}
writing, answered = threading.Lock(), threading.Event()


def send(message):
    line = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
    with writing:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def saved():
    return time.monotonic() >= screen["saved_at"]


def picture(width=200, height=100):
    image, file = Image.new("RGB", (width, height), "white"), io.BytesIO()
    if saved():
        ImageDraw.Draw(image).rectangle((10, 10, 90, 60), "black")
    image.save(file, "PNG")
    return {"content": [{"type": "image", "mimeType": "image/png", "data": base64.b64encode(file.getvalue()).decode()}]}


def view():
    screen["views"] += 1
    rows = [
        ("button", "Save", ""),
        ("button", "More", ""),
        ("button", "More", ""),
        ("textbox", "Name", screen["value"]),
    ]
    rows += [("status", "Saved", "")] * saved()
    listed = [
        {"id": f"{screen['views']}.{number}", "role": role, "name": name, "value": value}
        for number, (role, name, value) in enumerate(rows)
    ]
    return text(f"view {screen['views']}", structuredContent={"elements": listed})


def tap(ref, delay_s=0, with_state=False, **ignored):
    if ref.split(".")[0] != str(screen["views"]):
        return text("expired reference", isError=True)
    if ref.endswith(".0"):
        screen["saved_at"] = time.monotonic() + delay_s
    return view() if with_state else text("tapped")


def put(ref, words, **ignored):
    screen["value"] = words
    return text("put")


def ask(method):
    send({"id": 1, "method": method, "params": {}})
    answered.wait()
    return text("thanks")


def spawn():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
    return text(json.dumps([os.getpid(), child.pid]))


def call(name, arguments):
    arguments = dict(arguments)
    time.sleep(arguments.pop("takes_s", 0))
    if name == os.environ.get("FAKE_BLIND"):
        return text("no screen", isError=True)
    if name == "die":
        os._exit(arguments["code"])
    if name == "hang":
        threading.Event().wait()
    if name == "environment":
        return text(json.dumps(dict(os.environ)))
    if name == "reply":
        return arguments["result"]
    arguments.pop("pid", None)
    tools = {"view": view, "tap": tap, "put": put, "photo": picture, "ask": ask, "spawn": spawn}
    return tools[name](**arguments) if name in tools else text("x" * arguments.get("bytes", 2))


def serve(request):
    if request["method"] == "initialize":
        result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": NAME, "version": "1.2"}}
    elif request["method"] == "tools/list":
        result = {"tools": TOOLS}
    elif "asks" in request["params"].get("arguments", {}) and "inputResponses" not in request["params"]:
        result = request["params"]["arguments"]["asks"]
    else:
        result = call(request["params"]["name"], request["params"].get("arguments", {}))
    send({"id": request["id"], "result": result})


for line in sys.stdin.buffer:
    with open(os.environ["FAKE_LOG"], "ab") as log:  # noqa: PTH123
        log.write(line)
    try:
        message = json.loads(line)
    except ValueError:
        send(b"not JSON either\n")
        continue
    if "method" not in message:
        answered.set()
    elif "id" in message:
        threading.Thread(target=serve, args=[message], daemon=True).start()
if os.environ.get("FAKE_STUBBORN"):
    time.sleep(60)
