"""The same small agent on each vendor's own client, and on a framework. Each has its own system prompt."""

import time

TOOL_S = 0.05
SCHEMA = {"type": "object", "properties": {}}


def click() -> str:
    """Clicks."""
    time.sleep(TOOL_S)
    return "secret page"


def on_anthropic(stream):
    import anthropic

    client, messages = anthropic.Anthropic(), [{"role": "user", "content": f"secret anthropic {stream}"}]
    while True:
        request = {"model": "claude-sonnet-5-5", "max_tokens": 99, "messages": messages, "system": f"a{stream}"}
        request["tools"] = [{"name": "click", "input_schema": SCHEMA}]
        if stream:
            with client.messages.stream(**request) as events:
                reply = events.get_final_message()
        else:
            reply = client.messages.create(**request)
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        result = {"type": "tool_result", "tool_use_id": reply.content[0].id, "content": click()}
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]


def on_chat(stream):
    import openai

    client = openai.OpenAI()
    messages = [{"role": "system", "content": f"c{stream}"}, {"role": "user", "content": f"secret chat {stream}"}]
    while True:
        request = {"model": "gpt-5.5", "messages": messages}
        request["tools"] = [{"type": "function", "function": {"name": "click", "parameters": SCHEMA}}]
        if stream:
            chunks = list(
                client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
            )
            said = chunks[1].choices[0].delta
        else:
            said = client.chat.completions.create(**request).choices[0].message
        if not said.tool_calls:
            return said.content
        messages.append({"role": "assistant", "tool_calls": [said.tool_calls[0].model_dump()]})
        messages.append({"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": click()})


def on_responses(stream):
    """The vendor keeps the history."""
    import openai

    client, request = openai.OpenAI(), {"input": f"secret responses {stream}"}
    while True:
        tools = [{"type": "function", "name": "click", "parameters": SCHEMA}]
        reply = client.responses.create(
            model="gpt-5.5", instructions=f"r{stream}", tools=tools, stream=stream, **request
        )
        reply = list(reply)[-1].response if stream else reply
        if reply.output_text:
            return reply.output_text
        result = {"type": "function_call_output", "call_id": reply.output[0].call_id, "output": click()}
        request = {"input": [result], "previous_response_id": reply.id}


def on_gemini(stream):
    from google import genai

    with genai.Client() as client:
        chat = client.chats.create(
            model="gemini-2.5-flash", config={"tools": [click], "system_instruction": f"g{stream}"}
        )
        if stream:
            return "".join(chunk.text or "" for chunk in chat.send_message_stream("secret gemini stream"))
        return chat.send_message("secret gemini").text


def on_pydantic_ai():
    from pydantic_ai import Agent

    return Agent("anthropic:claude-sonnet-5-5", instructions="p", tools=[click]).run_sync("secret framework").output
