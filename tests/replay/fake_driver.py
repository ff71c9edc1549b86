"""An MCP server with a counter and one button for each fault. It leaves a detached child, as drivers do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

BUTTONS = ["Add", "Refuse", "Refuse quietly", "Expire once", "Hang", "Die", "Twin", "Twin", "{url} $(x)"]
count, expired = 0, False
reads, read_at_press = 0, 0
# The reads that give up on the tree: 1 is the first after a press, and -1 the first of all.
# If it is set, each read also voids the references.
PARTIAL = json.loads(os.environ.get("PARTIAL_READS", "null"))


def call(name, arguments):
    global count, expired, reads, read_at_press
    if name == "look":
        reads += 100 * (PARTIAL is not None)
        lines = [f'[{reads + ref}] button "{label}"' for ref, label in enumerate(BUTTONS)]
        lines.append(f'[] text "Count {count}."')
        if (reads - read_at_press if count else -reads) // 100 in (PARTIAL or ()):
            lines = ["PARTIAL", '[] window "Counter"']
        return {"content": [{"type": "text", "text": "\n".join(lines)}]}
    result = {"content": [{"type": "text", "text": "ok"}]}
    if name == "press" and int(arguments["ref"]) < reads:
        return result | {"structuredContent": {"status": "stale"}}
    button, read_at_press = BUTTONS[int(arguments["ref"]) - reads] if name == "press" else None, reads
    if name == "write":
        Path("typed.json").write_text(json.dumps(arguments))
    elif name == "babble":
        print("out of cheese", file=sys.stderr, flush=True)
        print("Segmentation?", flush=True)
    elif button == "Refuse":
        return {"content": [{"type": "text", "text": "not allowed"}], "isError": True}
    elif button == "Refuse quietly":
        return result | {"structuredContent": {"status": "refused"}}
    elif button == "Expire once" and not expired:
        expired = True
        return result | {"structuredContent": {"status": "stale"}}
    elif button == "Hang":
        time.sleep(600)
    elif button == "Die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    count = 0 if name == "open" else count + 1
    return result


def answer(method, params):
    if method == "initialize":
        info = {"name": "fake", "version": "1.2"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        names = ("open", "look", "press", "write", "babble")
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    return call(params["name"], params["arguments"]) if method == "tools/call" else None


quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
if "--no-child" not in sys.argv:
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True, **quiet)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        body = {"error": {"code": -32601, "message": "unknown"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
