"""A model server on loopback that speaks each vendor's format. It calls `click` until a conversation has two results.

The model's name in a request may end in a fault, as in `gpt-5.5+cut`. Call n of a conversation uses USAGE[n].
"""

import gzip
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = [(2000, 0, 30), (300, 2000, 40), (200, 2300, 50)]
"""New input, cached input and output."""
FIRST_TOKEN_S, REST_S = 0.06, 0.04
TEXT = "secret\u2028answer"


def anthropic(model, new, cached, output, call_id):
    usage = {"input_tokens": 3, "cache_creation_input_tokens": new - 3, "cache_read_input_tokens": cached}
    block = {"type": "tool_use", "id": call_id, "name": "click", "input": {}} if call_id else {"type": "text"}
    delta = {"type": "input_json_delta", "partial_json": "{}"} if call_id else {"type": "text_delta", "text": TEXT}
    block |= {} if call_id else {"text": ""}
    stop = {"stop_reason": "tool_use" if call_id else "end_turn"}
    message = {"id": "msg", "type": "message", "role": "assistant", "model": model, "content": []}
    return message | stop | {"content": [block | ({} if call_id else {"text": TEXT})]} | {
        "usage": usage | {"output_tokens": output}
    }, [
        {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]


def chat(model, new, cached, output, call_id):
    usage = {"prompt_tokens": new + cached, "completion_tokens": output, "total_tokens": new + cached + output}
    usage |= {"prompt_tokens_details": {"cached_tokens": cached}}
    call = {"index": 0, "id": call_id, "type": "function", "function": {"name": "click", "arguments": "{}"}}
    said = {"tool_calls": [call]} if call_id else {"content": TEXT}
    head = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": model}
    end = {"index": 0, "finish_reason": "tool_calls" if call_id else "stop"}
    whole = head | {"object": "chat.completion", "choices": [end | {"message": {"role": "assistant"} | said}]}
    return whole | {"usage": usage}, [
        head | {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}]},
        head | {"choices": [{"index": 0, "delta": said}]},
        head | {"choices": [{"index": 0, "delta": {}}]},
        head | {"choices": [end | {"delta": {}}]},
        head | {"choices": [], "usage": usage},
        "[DONE]",
    ]


def responses(model, new, cached, output, call_id):
    usage = {"input_tokens": new + cached, "output_tokens": output, "total_tokens": new + cached + output}
    usage |= {"input_tokens_details": {"cached_tokens": cached}, "output_tokens_details": {"reasoning_tokens": 10}}
    item = {"type": "function_call", "id": "fc", "call_id": call_id, "name": "click", "arguments": "{}"}
    if not call_id:
        content = [{"type": "output_text", "text": TEXT, "annotations": []}]
        item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    head = {"id": f"resp_{call_id}", "object": "response", "created_at": 1, "model": model, "output": []}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    kind = "function_call_arguments" if call_id else "output_text"
    return whole, [
        {"type": "response.created", "response": head},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": f"response.{kind}.delta", "output_index": 0, "content_index": 0, "delta": ""},
        {"type": "response.completed", "response": whole},
    ]


def gemini(model, new, cached, output, call_id):
    usage = {"promptTokenCount": new + cached, "cachedContentTokenCount": cached}
    usage |= {"candidatesTokenCount": output - 10, "thoughtsTokenCount": 10, "totalTokenCount": new + cached + output}
    part = {"functionCall": {"name": "click", "args": {}}} if call_id else {"text": TEXT}
    nothing = {"content": {"role": "model", "parts": [{"text": ""}]}}
    said, head = {"content": {"role": "model", "parts": [part]}}, {"modelVersion": model}
    return head | {"candidates": [said | {"finishReason": "STOP"}], "usageMetadata": usage}, [
        head | {"usageMetadata": {"promptTokenCount": new + cached}},
        head | {"candidates": [said]},
        head | {"candidates": [nothing]},
        head | {"candidates": [nothing | {"finishReason": "STOP"}], "usageMetadata": usage},
    ]


_FORMATS = {"/messages": anthropic, "/chat/completions": chat, "/responses": responses, "enerateContent": gemini}
_RESULTS = (b'"tool_result"', b'"tool_call_id"', b'"function_call_output"', b'"functionResponse"')


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.seen.append((self.path, self.headers, b""))
        self._send(307 if "moved" in self.path else 200, b"plain \xff bytes", {"Location": self.server.elsewhere})

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers, sent))
        body = gzip.decompress(sent) if self.headers["Content-Encoding"] else sent
        request = json.loads(body)
        model, _, fault = request.get("model", "gemini-2.5-flash").partition("+")
        if fault == "limited" and len(self.server.seen) == 1:
            return self._send(429, b'{"error": {"message": "secret"}}', {"retry-after-ms": "200"})
        if fault == "crowd":
            self.server.crowd.wait(60)
        turn = sum(map(body.count, _RESULTS)) + int(request.get("previous_response_id", "0")[-1])
        new, cached, output = USAGE[min(turn, 2)]
        usage = (new + cached, 0, output) if fault == "missed" else (new, cached, output)
        make = next(make for ending, make in _FORMATS.items() if ending in self.path)
        whole, events = make(model, *usage, f"c{turn}" if turn < 2 else None)
        if make is chat and "stream_options" not in request:
            del events[-2]
        if request.get("stream") or "stream" in self.path:
            return self._stream(events, fault)
        time.sleep(FIRST_TOKEN_S)
        content = b"<html>" if fault == "garbled" else json.dumps(whole).encode()
        return self._send(
            200, *((gzip.compress(content), {"Content-Encoding": "gzip"}) if fault == "gzip" else [content])
        )

    def _send(self, status, content, headers=()):
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _stream(self, events, fault):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for place, event in enumerate(events):
            time.sleep({1: FIRST_TOKEN_S, 3: REST_S}.get(place, 0))
            if place == 3 and fault in ("cut", "stall"):
                self.close_connection = True
                if fault == "stall" and not self.rfile.read(1):
                    self.server.hung_up.set()
                return
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.url = self.elsewhere = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.seen, self.hung_up, self.crowd = [], threading.Event(), threading.Barrier(50)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
