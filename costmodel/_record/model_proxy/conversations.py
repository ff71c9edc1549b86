"""Which conversation each model call belongs to, and what it changed in that conversation's prompt.

No request names its conversation, so the hashes of its parts decide. Calls that overlap never share one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from costmodel._record.model_proxy.calls import ModelCall
from costmodel._record.model_proxy.wires.base import AskedTool, Prompt
from costmodel._trace.records import PromptChange
from costmodel._trace.tools import role_of

_COMPARED = 200
"""How many of the latest conversations a call may continue."""


@dataclass(eq=False)
class Conversation:
    agent: str | None
    """None for the first."""
    last: ModelCall | None = None
    answered: ModelCall | None = None
    """The last call that did not fail, whose prompt the cache holds."""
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
        same_system, same_tools = old.system == new.system, old.tools == new.tools
        shared = (Counter(old.messages) & Counter(new.messages)).total() / max(len(old.messages), 1)
        if new.opens:
            # With no history, it is a retry, or the agent writes its whole prompt afresh each time. Otherwise it
            # starts a child agent, or is a call on the side.
            delegated = any(role_of(tool.name)[1] == "delegate" for tool in self.asked)
            alike = same_system if self.asked else (same_system and same_tools) or (same_tools and bool(new.tools))
            retold = shared == 1 and (same_system or same_tools)
            return (
                (0, shared, same_system + same_tools, 1) if old.opens and not delegated and (alike or retold) else (0,)
            )
        answers = any(result.call_id == tool.call_id for result in new.results for tool in self.asked)
        # A history that was summarised or rewritten shares no message, but keeps its instructions.
        alike = same_system and same_tools and bool(new.system or new.tools)
        return (0, shared + answers, same_system + same_tools, 1) if shared or answers or alike else (0,)

    def change(self, call: ModelCall) -> PromptChange | None:
        """None where there is nothing to compare with."""
        old, new = self.answered.prompt if self.answered else None, call.prompt
        return first_change(old, new) if old and new else None


def first_change(old: Prompt, new: Prompt) -> PromptChange:
    """The first part in which `new` is not `old` with messages added."""
    if old.tools != new.tools:
        return PromptChange("tools")
    if old.system != new.system and not (new.follows and new.system is None):
        return PromptChange("system")
    for place, message in enumerate(() if new.follows else old.messages):
        if new.messages[place : place + 1] != (message,):
            return PromptChange("history", new.system_messages + place + 1)
    return PromptChange("nothing")


def continued(conversations: Sequence[Conversation], call: ModelCall) -> Conversation | None:
    """Of equals, the one that called last."""
    recent = sorted(conversations, key=lambda each: -each.last.end_s if each.last else 0)[:_COMPARED]
    best = max(recent, key=lambda each: each.kinship(call), default=None)
    return best if best and any(best.kinship(call)) else None
