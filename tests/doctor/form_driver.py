"""A strict MCP server over a pretend form, which writes down each call. Its argument is the fault to have."""

import json
import sys
from pathlib import Path

FAULT = sys.argv[1]
TOOLS = {
    "open": {"url": {"type": "string"}},
    "look": {},
    "press": {"id": {"type": "integer"}},
    "write": {"id": {"type": "integer"}, "text": {"type": "string"}},
}
shown = []


def call(name, arguments):
    with Path("calls.log").open("a") as log:
        print(name, file=log)
    if name == "look":
        return "\n".join(["1 Entry Name", "2 Push 300 ms", *(f"0 Label {text}" for text in shown)])
    if name == "press" and FAULT == "dies":
        sys.exit("out of cheese")
    if name == "press" and FAULT == "refuses":
        return "no can do"
    if name != "open":
        shown.append("Quick done" if name == "press" else f"Hello {arguments['text']}")
    return "fine"


def answer(method, params):
    if method == "initialize":
        info = {"name": "form", "version": "4.5"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        strict = {"type": "object", "additionalProperties": FAULT == "lax"}
        schemas = {name: strict | {"properties": each, "required": [*each]} for name, each in TOOLS.items()}
        return {"tools": [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": call(params["name"], params.get("arguments"))}]}
    return None


print("form driver starting", file=sys.stderr, flush=True)
if FAULT == "crashes":
    sys.exit("no licence")
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params"))
        body = {"error": {"code": -32601, "message": "unknown"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
