"""Laying one episode's model calls, and what lies between them, on one timeline."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from costmodel._models.usage import Usage
from costmodel._record.model_proxy.calls import ModelCall
from costmodel._record.model_proxy.prompts import Prompt, SentResult, first_change
from costmodel._record.model_proxy.wires.base import AskedTool
from costmodel._replay.recorder import Recorder
from costmodel._trace.records import Part, Returned, Span, digest
from costmodel._trace.tools import receive, role_of, tool_span

# Which conversation each model call belongs to.
# No request names its conversation, so the hashes of its parts decide. Calls that overlap never share one.

_COMPARED = 200
"""How many of the latest conversations a call may continue."""


@dataclass(eq=False)
class Conversation:
    agent: str | None
    """None for the first."""
    last: ModelCall | None = None
    cached: Prompt | None = None
    """The last prompt that was answered, which the cache holds."""
    step: int = 1
    asked: list[AskedTool] = field(default_factory=list)
    """The tools that the last call asked for."""

    def kinship(self, call: ModelCall) -> tuple[float, ...]:
        """How well a call follows on from this conversation, surest sign first. All zeros if it does not."""
        if not self.last or self.last.end_s > call.start_s:
            return (0,)
        old, new = self.last.prompt, call.prompt
        if not (old and new):
            return (0, 0, 0, old is new)
        if new.follows and new.follows in (self.last.answer.id, old.follows):
            return (2,)
        if new.purpose == "compaction" or old.purpose:
            # What it holds may be all that the two share.
            kept = set(old.parts) & set(new.parts)
            if kept:
                return (0, len(kept) / len(old.parts), 2, 1)
        same_system, same_tools = (old.of_kind(kind) == new.of_kind(kind) for kind in ("system", "tools"))
        shared = (Counter(old.history) & Counter(new.history)).total() / max(len(old.history), 1)
        has_tools = bool(new.of_kind("tools"))
        if new.opens:
            # With no history, it is a retry, or the agent writes its whole prompt afresh each time. Otherwise it
            # starts a child agent, or is a call on the side.
            delegated = any(role_of(tool.name)[1] == "delegate" for tool in self.asked)
            alike = same_system if self.asked else (same_system and same_tools) or (same_tools and has_tools)
            retold = shared == 1 and (same_system or same_tools)
            return (
                (0, shared, same_system + same_tools, 1) if old.opens and not delegated and (alike or retold) else (0,)
            )
        answers = any(result.call_id == tool.call_id for result in new.results for tool in self.asked)
        # A history that was summarised or rewritten shares no message, but keeps its instructions.
        alike = same_system and same_tools and (has_tools or bool(new.of_kind("system")))
        return (0, shared + answers, same_system + same_tools, 1) if shared or answers or alike else (0,)


def continued(conversations: Sequence[Conversation], call: ModelCall) -> Conversation | None:
    """Of equals, the one that called last."""
    recent = sorted(conversations, key=lambda each: -each.last.end_s if each.last else 0)[:_COMPARED]
    best = max(recent, key=lambda each: each.kinship(call), default=None)
    return best if best and any(best.kinship(call)) else None


# What happened between two model calls: the tools that the first asked for, and what other processes measured.
# Spans here have the clock's own times, and no episode or step yet.


def tool_spans(asked: Sequence[AskedTool], results: Sequence[SentResult] | None) -> list[Span]:
    """With no times yet. `results` is None if no call followed. What came outside any result goes to the last tool."""
    left, spans = list(results or []), []
    for tool in asked:
        spans.append(span := tool_span(tool.name, tool.arguments.encode(errors="replace")))
        own = [left.pop(place) for place in [n for n, each in enumerate(left) if each.call_id == tool.call_id][:1]]
        own += [each for each in left if each.call_id is None] if tool is asked[-1] else []
        span.outcome = "unanswered" if results is None else None
        if own:
            receive(span, _together([each.returned for each in own], span.purpose == "look"))
    return spans


def _together(results: Sequence[Returned], is_look: bool) -> Returned:
    """As `measure` would size them in one result."""
    shown = [each for each in results if each.images] or (results if is_look else [])
    hashes = [each.hash for each in shown if each.hash]
    state = digest("".join(hashes).encode()) if len(hashes) > 1 else next(iter(hashes), None)
    images = tuple(size for each in results for size in each.images)
    return Returned(sum(each.text_bytes for each in results), images, state)


def fill_gap(start_s: float, end_s: float, inferred: Sequence[Span], measured: Sequence[Span]) -> list[Span]:
    """A measured span takes the place of the tool that it stands for, so that nothing counts twice.

    The other tools share evenly the longest stretch that no measured span covers.
    """
    left, spans = list(inferred), list(measured)
    for is_match in (_has_name, _has_kind):
        for place, span in enumerate(spans):
            if span is measured[place] and (tool := next((each for each in left if is_match(each, span)), None)):
                left = [each for each in left if each is not tool]
                spans[place] = replace(span, tool=span.tool or tool.tool, returned=span.returned or tool.returned)
    from_s, to_s = _longest_free(start_s, end_s, measured)
    share_s = (to_s - from_s) / max(len(left), 1)
    spans += [replace(tool, start_s=from_s + place * share_s, duration_s=share_s) for place, tool in enumerate(left)]
    return sorted(spans, key=lambda span: span.start_s)


def _has_name(tool: Span, measured: Span) -> bool:
    """An agent may put its server's name before a tool's."""
    return bool(tool.tool and measured.tool and tool.tool.endswith(measured.tool))


def _has_kind(tool: Span, measured: Span) -> bool:
    """Where the model asked for no tool by name, any action or look is what it asked for."""
    return tool.kind == measured.kind or (tool.tool is None and measured.kind == "observe")


def _longest_free(start_s: float, end_s: float, spans: Sequence[Span]) -> tuple[float, float]:
    stretches = []
    for span in sorted(spans, key=lambda span: span.start_s):
        stretches.append((start_s, max(start_s, min(span.start_s, end_s))))
        start_s = min(max(start_s, span.end_s), end_s)
    return max([*stretches, (start_s, max(start_s, end_s))], key=lambda stretch: stretch[1] - stretch[0])


_STORED_PROMPTS = 200
"""Keeping every prompt would take memory by the square of a conversation's length."""
_SLACK_S = 0.005
"""A sender may read its clock just after it has let the agent go on."""


class AgentTimeline:
    """Takes calls in the order in which they ended. `bill` gives the spans to store for a call and its usage."""

    def __init__(self, recorder: Recorder, bill: Callable[[Span, Usage], list[Span]]) -> None:
        self._recorder, self._bill = recorder, bill
        self._conversations: list[Conversation] = []
        self._offers_tools = False
        self._stored: dict[str, tuple[Prompt, tuple[Part, ...]]] = {}
        """Each prompt and its answer, by the ids under which the vendor may keep them."""
        self._answer_ids: set[str] = set()
        self.measured: list[Span] = []
        """From other processes, and not yet placed."""

    def add(self, call: ModelCall) -> None:
        self._offers_tools |= bool(call.answer.tools or (call.prompt and call.prompt.of_kind("tools")))
        self._recall(call)
        conversation = continued(self._conversations, call)
        if conversation is None:
            number = len(self._conversations) + 1
            self._conversations.append(conversation := Conversation(f"thread {number}" if number > 1 else None))
        self._write(conversation, self._gap(conversation, call))
        if conversation.last and not (conversation.last.failure or conversation.last.purpose):
            conversation.step += 1
        self._write(conversation, self._spans_of(call, conversation))
        conversation.last, conversation.asked = call, [] if call.failure else list(call.answer.tools.values())

    def _recall(self, call: ModelCall) -> None:
        """Makes the prompt whole where the vendor keeps the history."""
        if not (prompt := call.prompt):
            return
        if stored := self._stored.get(prompt.follows or ""):
            call.prompt = prompt.after(*stored)
        if (answer_id := call.answer.id) and call.prompt and not call.failure:
            said = () if prompt.purpose else (Part("output", digest(answer_id.encode()), call.answer.text_bytes),)
            self._stored[answer_id] = call.prompt, said
            self._answer_ids.add(answer_id)
            # An answer's id stands for one moment. A conversation's moves on with it.
            if prompt.follows and prompt.follows not in self._answer_ids:
                self._stored.pop(prompt.follows, None)
                self._stored[prompt.follows] = self._stored[answer_id]
            for oldest in list(self._stored)[:-_STORED_PROMPTS]:
                del self._stored[oldest]

    def _spans_of(self, call: ModelCall, conversation: Conversation) -> list[Span]:
        span = Span(0, 0, "model", call.start_s, call.end_s - call.start_s, "measured", model=call.model)
        if call.failure:
            span.kind, span.purpose, span.outcome = "other", "failed_call", call.failure
        elif call.purpose:
            span.kind, span.purpose = "other", call.purpose
        else:
            span.first_token_s = call.first_token_s
            if call.prompt:
                old, conversation.cached = conversation.cached, call.prompt
                span.prompt, span.changed = call.prompt.since(old), first_change(old, call.prompt) if old else None
        usage = call.usage()
        if call.failure in ("cut_off", "cancelled") and call.began:
            span.unpriced = ("the rest of a call that ended early",)
        elif span.purpose == "compaction" and not usage:
            span.unpriced = ("a compaction with no token counts",)
        return self._bill(span, usage) if usage else [span]

    def _gap(self, conversation: Conversation, call: ModelCall) -> list[Span]:
        last = conversation.last
        if last is None:
            return [] if conversation.agent else self._take(conversation, self._recorder.zero_s, call.start_s)
        measured = self._take(conversation, last.start_s, call.start_s)
        results = call.prompt.results if call.prompt else []

        def whole(kind: Literal["other", "human"], purpose: str | None = None) -> list[Span]:
            return [Span(0, 0, kind, last.end_s, call.start_s - last.end_s, "inferred", purpose=purpose), *measured]

        if last.failure:
            return whole("other", "retry")
        if last.purpose:
            return measured
        if not self._offers_tools:
            # An agent that uses no tools has its model name each action in its text.
            return fill_gap(last.end_s, call.start_s, tool_spans([AskedTool("", "")], results), measured)
        if not (conversation.asked or measured or conversation.agent) and sys.stdin and sys.stdin.isatty():
            return whole("human")
        return fill_gap(last.end_s, call.start_s, tool_spans(conversation.asked, results), measured)

    def _take(self, conversation: Conversation, from_s: float, to_s: float) -> list[Span]:
        """The measured spans in that time, but for those that another conversation is waiting on."""
        others = [tool.name for each in self._conversations if each is not conversation for tool in each.asked]
        own, taken = Counter(tool.name for tool in conversation.asked), []
        for span in sorted(self.measured, key=lambda each: -each.end_s):
            if from_s <= span.start_s < to_s and span.end_s <= to_s + _SLACK_S:
                if name := next((name for name in +own if span.tool and name.endswith(span.tool)), None):
                    own[name] -= 1
                elif span.tool and any(name.endswith(span.tool) for name in others):
                    continue
                taken.append(span)
        self.measured = [span for span in self.measured if not any(span is each for each in taken)]
        return taken[::-1]

    def _write(self, conversation: Conversation, spans: list[Span]) -> None:
        for span in spans:
            self._recorder.add_span(replace(span, step=conversation.step, agent=conversation.agent))

    def end(self, end_s: float) -> None:
        """No call shows when the last tools ended, so unless they were measured they have no time."""
        for conversation in reversed(self._conversations):
            if (last := conversation.last) and conversation.asked:
                measured = self._take(conversation, last.start_s, end_s)
                self._write(
                    conversation, fill_gap(last.end_s, last.end_s, tool_spans(conversation.asked, None), measured)
                )
                conversation.asked = []
        self._write(self._conversations[0] if self._conversations else Conversation(None), self.measured)
