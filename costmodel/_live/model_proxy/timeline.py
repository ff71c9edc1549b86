"""Laying one episode's model calls, and what lies between them, on one timeline."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from costmodel._live.model_proxy.calls import ModelCall
from costmodel._live.model_proxy.conversations import Conversation, continued
from costmodel._live.model_proxy.gaps import fill_gap, tool_spans
from costmodel._live.model_proxy.wires.base import AskedTool
from costmodel._live.recorder import Recorder
from costmodel._models.usage import Usage
from costmodel._trace.records import Span

_SLACK_S = 0.005
"""A sender may read its clock just after it has let the agent go on."""


class AgentTimeline:
    """Takes calls in the order in which they ended. `bill` gives the spans to store for a call and its usage."""

    def __init__(self, recorder: Recorder, bill: Callable[[Span, Usage], list[Span]]) -> None:
        self._recorder, self._bill = recorder, bill
        self._conversations: list[Conversation] = []
        self._offers_tools = False
        self.measured: list[Span] = []
        """From other processes, and not yet placed."""

    def add(self, call: ModelCall) -> None:
        self._offers_tools |= bool(call.answer.tools or (call.prompt and call.prompt.tools))
        conversation = continued(self._conversations, call)
        if conversation is None:
            number = len(self._conversations) + 1
            self._conversations.append(conversation := Conversation(f"thread {number}" if number > 1 else None))
        self._write(conversation, self._gap(conversation, call))
        if conversation.last and not conversation.last.failure:
            conversation.step += 1
        self._write(conversation, self._spans_of(call, conversation))
        conversation.last, conversation.asked = call, [] if call.failure else list(call.answer.tools.values())
        conversation.answered = conversation.answered if call.failure else call

    def _spans_of(self, call: ModelCall, conversation: Conversation) -> list[Span]:
        span = Span(0, 0, "model", call.start_s, call.end_s - call.start_s, "measured", model=call.model)
        if call.failure:
            span.kind, span.purpose, span.outcome = "other", "failed_call", call.failure
        else:
            span.first_token_s, span.changed = call.first_token_s, conversation.change(call)
        return self._bill(span, call.answer.usage) if call.answer.usage else [span]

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
