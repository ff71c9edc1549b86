"""A scripted model that answers in the vendors' names, in each one's format, and keeps its own account of the bill.

It has the agent call one tool twice, and then answers. A request that does not offer that tool is answered at once.
"""

import asyncio
import json

from aiohttp import WSMsgType, web

HOSTS = ("api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com")
ANSWER = "secret answer"
MODEL_S = 0.2
USAGE = [(10_000, 0, 100), (1_000, 10_000, 150), (1_200, 11_000, 200)]
"""New input, cached input and output, for each call of the conversation."""
SIDE_USAGE = (700, 0, 20)
PRICES = {
    "claude-sonnet-4-6": (3.75, 0.3, 15),
    "gpt-5.5": (5, 0.5, 30),
    "gemini-3-flash-preview": (0.5, 0.05, 3),
}
"""The vendors' list prices for a million of each. Anthropic's new input is written to the cache."""


class Vendors:
    def __init__(self, tool, arguments, last=None):
        """`last` is the tool with which the agent wants to be given the answer, and its arguments."""
        self.tool, self.arguments, self.last = tool, arguments, last
        self.reset()

    def reset(self):
        self.seen, self.bills, self._turn = [], [], 0

    def _next(self, model, request):
        """The usage, and the id, name and arguments of a call to a tool."""
        main = (
            f'"{self.tool}"' in json.dumps([request.get("tools"), request.get("response_format")])
            or "previous_response_id" in request
        )
        usage, call = USAGE[min(self._turn, 2)] if main else SIDE_USAGE, None
        if main:
            self._turn += 1
            asked = (self.tool, self.arguments) if self._turn < 3 else self.last
            call = asked and (f"call_{self._turn}", *asked)
        self.bills.append(sum(count * price for count, price in zip(usage, PRICES[model], strict=True)) / 1e6)
        return usage, call

    def _note(self, request, method, body):
        self.seen.append(
            {"to": f"{method} {request.host}{request.path_qs}", "headers": list(request.headers.items()), "body": body}
        )

    async def handle(self, request):
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._socket(request)
        body = await request.text()
        self._note(request, request.method, body)
        makers = {"/v1/messages": self._anthropic, "/v1/responses": self._openai, "enerateContent": self._gemini}
        makers["/v1/chat/completions"] = self._chat
        make = next((make for ending, make in makers.items() if request.path.endswith(ending)), None)
        if not make or request.method != "POST":
            return web.json_response({}, status=404)
        given = json.loads(body)
        whole, events = make({"model": request.path.rpartition("/")[2].partition(":")[0]} | given)
        await asyncio.sleep(MODEL_S)
        if not (given.get("stream") or "stream" in request.path):
            return web.json_response(whole)
        await (response := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return response

    async def _socket(self, request):
        self._note(request, "GET", "")
        await (socket := web.WebSocketResponse(max_msg_size=0)).prepare(request)
        async for message in socket:
            if message.type is WSMsgType.TEXT:
                self._note(request, "MESSAGE", message.data)
                await asyncio.sleep(MODEL_S)
                for event in self._openai(message.json())[1]:
                    await socket.send_json(event)
        return socket

    def _anthropic(self, request):
        (new, cached, output), call = self._next(request["model"], request)
        usage = {"input_tokens": 0, "cache_creation_input_tokens": new, "cache_read_input_tokens": cached}
        if call:
            empty = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
            block, delta = empty | {"input": call[2]}, {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
        else:
            empty = {"type": "text", "text": ""}
            block, delta = empty | {"text": ANSWER}, {"type": "text_delta", "text": ANSWER}
        stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
        head = {"id": f"msg_{len(self.bills)}", "type": "message", "role": "assistant", "model": request["model"]}
        return head | stop | {"content": [block], "usage": usage | {"output_tokens": output}}, [
            {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}},
            {"type": "message_stop"},
        ]

    def _openai(self, request):
        warm_up = request.get("generate") is False
        (new, cached, output), call = ((0, 0, 0), None) if warm_up else self._next(request["model"], request)
        usage = {"input_tokens": new + cached, "output_tokens": output, "total_tokens": new + cached + output}
        usage |= {"input_tokens_details": {"cached_tokens": cached}, "output_tokens_details": {"reasoning_tokens": 0}}
        number = len(self.bills)
        if call:
            item = {"type": "function_call", "id": f"fc_{number}", "call_id": call[0], "name": call[1]}
            item |= {"arguments": json.dumps(call[2]), "status": "completed"}
        else:
            item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
            item["content"] = [{"type": "output_text", "text": ANSWER, "annotations": []}]
        items = [] if warm_up else [item]
        head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": request["model"]}
        whole = head | {"status": "completed", "output": items, "usage": usage}
        events = [
            {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
            *(
                {"type": f"response.output_item.{moment}", "output_index": 0, "item": each}
                for each in items
                for moment in ("added", "done")
            ),
            {"type": "response.completed", "response": whole},
        ]
        return whole, [event | {"sequence_number": place} for place, event in enumerate(events)]

    def _chat(self, request):
        """As browser-use asks: the action is in the text, by a schema."""
        (new, cached, output), (_, name, arguments) = self._next(request["model"], request)
        usage = {"prompt_tokens": new + cached, "completion_tokens": output, "total_tokens": new + cached + output}
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
        said = dict.fromkeys(("evaluation_previous_goal", "memory", "next_goal"), "-") | {"action": [{name: arguments}]}
        choice = {"index": 0, "message": {"role": "assistant", "content": json.dumps(said)}, "finish_reason": "stop"}
        head = {"id": f"chat_{len(self.bills)}", "object": "chat.completion", "created": 1, "model": request["model"]}
        return head | {"choices": [choice], "usage": usage}, []

    def _gemini(self, request):
        (new, cached, output), call = self._next(request["model"], request)
        usage = {"promptTokenCount": new + cached, "cachedContentTokenCount": cached, "thoughtsTokenCount": 10}
        usage |= {"candidatesTokenCount": output - 10, "totalTokenCount": new + cached + output}
        part = {"functionCall": {"id": call[0], "name": call[1], "args": call[2]}} if call else {"text": ANSWER}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        whole = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": request["model"]}
        return whole, [whole]
