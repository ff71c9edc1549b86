"""Small logs in each format. Claude's are of Sonnet 4.6, whose list prices are in RATES."""

import base64
import io
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from PIL import Image

from costmodel import api

SONNET = "claude-sonnet-4-6"
RATES = {"input": 3e-6, "write": 3.75e-6, "write_1h": 6e-6, "read": 0.3e-6, "output": 15e-6}


def real_logs():
    if "COSTMODEL_REAL_LOGS" not in os.environ:
        pytest.skip("COSTMODEL_REAL_LOGS does not name the folder of public logs")
    return Path(os.environ["COSTMODEL_REAL_LOGS"])


def usd(**tokens):
    return pytest.approx(sum(RATES[bucket] * count for bucket, count in tokens.items()))


def save(path, *records):
    """A record is a mapping, a line of text, or a list of either."""
    flat = [each for record in records for each in (record if isinstance(record, list) else [record])]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in flat), "utf-8")
    return path


def figures(*paths, **options):
    """The only variant, with the warnings joined under `warnings`."""
    data = api.profile(*paths, **options).to_dict()
    (variant,) = data["variants"]
    return variant | {"warnings": "\n".join(data["warnings"])}


def counts(variant):
    return tuple(variant["tokens"][key] for key in ("input", "cache_write", "cache_read", "output"))


def split(variant):
    return tuple(variant[key] for key in ("time_s", "agent_s", "device_s", "human_s", "other_s"))


def stamp(at_s):
    moment = datetime(2026, 5, 1, tzinfo=UTC) + timedelta(seconds=at_s)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def picture(width, height, kind="PNG", shade=0):
    out = io.BytesIO()
    Image.new("L", (width, height), shade).save(out, kind)
    return out.getvalue()


def image(width, height, kind="PNG", shade=0):
    data = base64.b64encode(picture(width, height, kind, shade)).decode()
    return {"type": "image", "source": {"type": "base64", "data": data}}


def usage(input=0, write=0, write_1h=0, read=0, output=0):
    return {
        "input_tokens": input,
        "cache_creation_input_tokens": write + write_1h,
        "cache_read_input_tokens": read,
        "output_tokens": output,
        "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": write_1h},
    }


def _message(id, tools, model, tokens):
    blocks = [{"type": "tool_use", "id": f"{id}.{n}", "name": name, "input": {}} for n, name in enumerate(tools)]
    return {"id": id, "model": model, "content": blocks or [{"type": "text", "text": "ok"}], "usage": usage(**tokens)}


def _tool_result(id, content, tool):
    return {"content": [{"type": "tool_result", "tool_use_id": f"{id}.{tool}", "content": content}]}


def prompt(at_s, text="go", **more):
    return {"type": "user", "sessionId": "s", "timestamp": stamp(at_s), "message": {"content": text}, **more}


def reply(at_s, id, *tools, model=SONNET, **tokens):
    return prompt(at_s) | {"type": "assistant", "message": _message(id, tools, model, tokens)}


def result(at_s, id, content="done", tool=0, **more):
    return prompt(at_s, **more) | {"message": _tool_result(id, content, tool)}


def streamed(id, *tools, model=SONNET, parent=None, **tokens):
    message = _message(id, tools, model, tokens)
    return {"type": "assistant", "session_id": "s", "parent_tool_use_id": parent, "message": message}


def streamed_result(id, content="done"):
    return {"type": "user", "session_id": "s", "parent_tool_use_id": None, "message": _tool_result(id, content, 0)}


def model_usage(input=0, write=0, write_1h=0, read=0, output=0, **more):
    cache = {"cacheCreationInputTokens": write + write_1h, "cacheReadInputTokens": read}
    return {"inputTokens": input, "outputTokens": output, **cache, **more}


def ending(wall_s, api_s, cost, by_model=None, **tokens):
    return {
        "type": "result",
        "subtype": "success",
        "session_id": "s",
        "num_turns": 99,
        "duration_ms": wall_s * 1000,
        "duration_api_ms": api_s * 1000,
        "total_cost_usd": cost,
        "usage": usage(**tokens),
        "modelUsage": by_model or {SONNET: model_usage(**tokens)},
    }
