"""Which conversation each model call belongs to.

No request names its conversation, so the hashes of its parts decide. Calls that overlap never share one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from costmodel._record.model_proxy.calls import ModelCall
from costmodel._record.model_proxy.prompts import Prompt
from costmodel._record.model_proxy.wires.base import AskedTool
from costmodel._trace.tools import role_of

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
