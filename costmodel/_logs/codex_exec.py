"""The output of `codex exec --json`: `ThreadEvent` in Codex's `exec_events.rs`. It has no times and no model."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from costmodel._logs.base import CUT_OFF, MISSING, REPEATED, LogFile, LogFormat, Logged, word_of
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import give_result
from costmodel._models.usage import Charge, Usage, openai_usage
from costmodel._trace.content import Content
from costmodel._trace.records import Span, Tokens, keyword
from costmodel._trace.tools import tool_span

_TOOLS = {"command_execution": "shell", "file_change": "apply_patch", "web_search": "", "todo_list": ""}


class _ItemResult(Struct):
    content: Content = None


class _Item(Struct):
    id: str
    type: str = ""
    status: str | None = None
    command: str | None = None
    aggregated_output: str | None = None
    server: str | None = None
    tool: str | None = None
    arguments: object = None
    result: _ItemResult | None = None


class _ExecEvent(Struct):
    type: str
    thread_id: str | None = None
    model: str | None = None
    item: _Item | None = None
    usage: dict[str, object] | None = None

    def __post_init__(self) -> None:
        self.type = keyword(self.type)
        openai_usage(self.usage)


_DECODER = msgspec.json.Decoder(_ExecEvent, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    needs = {"thread.started": "thread_id", "item.completed": "item", "turn.completed": "usage"}
    return needs.get(word_of(record, "type")) in record


def _tool(item: _Item) -> Span | None:
    kind = keyword(item.type)
    if not item.tool and kind not in _TOOLS:
        return None
    name = f"mcp__{item.server}__{item.tool}" if item.server else item.tool or _TOOLS[kind] or kind
    if kind == "collab_tool_call" and name == "wait":
        name = "wait_agent"
    span = tool_span(name, msgspec.json.encode(item.arguments or {"command": item.command}))
    span.basis, span.outcome = "apportioned", "failed" if keyword(item.status or "") == "failed" else None
    give_result(span, item.result.content if item.result else item.aggregated_output)
    return span


def _episode(file: LogFile, events: list[_ExecEvent]) -> Logged:
    model = next((event.model for event in events if event.model), None)
    call = Span(0, 0, "model", 0, 0, "apportioned", purpose="gap", model=model)
    items = {event.item.id: event.item for event in events if event.item}
    logged = Logged(file.path, None, [call, *filter(None, map(_tool, items.values()))], math.nan)
    logged.unknown = ("model_calls", "cache_losses")
    # Items are numbered from 0 without gaps.
    numbers = {int(number) for key in items if (number := key.removeprefix("item_")).isdecimal() and len(number) < 9}
    file.leave_out(MISSING, max(numbers, default=-1) + 1 - len(numbers), lost=True)
    turns = [event for event in events if event.type.startswith("turn.")]
    usages = [usage for event in turns if (usage := openai_usage(event.usage))]
    file.leave_out(REPEATED, len(usages) - len(set(usages)))
    uncounted = sum(event.type == "turn.completed" and not openai_usage(event.usage) for event in turns)
    file.leave_out("turn{s} {has|have} no token count, so the tokens and the cost are unknown", uncounted)
    if not uncounted and (usages := list(dict.fromkeys(usages))):
        charges = tuple(Charge("side_calls", usage.tokens) for usage in usages)
        unknown = tuple(name for usage in usages for name in usage.unknown)
        logged.usages.report(call, Usage(Tokens(), charges=charges, unknown=unknown))
    if turns and turns[-1].type == "turn.failed":
        logged.failure = "the log says turn.failed"
    elif not turns or turns[-1].type != "turn.completed":
        file.leave_out(CUT_OFF, lost=True)
    return logged.mark_as_a_whole(events[0].thread_id, *usages)


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    threads: dict[str, list[Logged]] = {}
    for file in in_turn(files):
        runs: list[list[_ExecEvent]] = []
        for event in file.records(_DECODER):
            if not runs or (event.type == "thread.started" and runs[-1] != [event]):
                runs.append([])
            runs[-1].append(event)
        for events in runs:
            logged = _episode(file, events)
            earlier = threads.setdefault(events[0].thread_id or str(id(logged)), [])
            resumed = bool(earlier) and all(each.marks != logged.marks for each in earlier)
            what = "run{s} resumed a thread, whose earlier tokens some versions of Codex count again; give the rollout"
            file.leave_out(what, resumed)
            earlier.append(logged)
            yield logged


FORMAT = LogFormat(
    "codex exec --json",
    _recognises,
    _read,
    (
        "codex exec gives only a run's total tokens, with no model, times or count of calls. Give --model for a "
        "cost, or profile the run's rollout in ~/.codex/sessions for all of these.",
    ),
)
