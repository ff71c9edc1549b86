"""What happened between two model calls: the tools that the first asked for, and what other processes measured.

Spans here have the clock's own times, and no episode or step yet.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from costmodel._live.model_proxy.wires.base import AskedTool, SentResult
from costmodel._trace.records import Returned, Span, digest
from costmodel._trace.tools import role_of


def tool_spans(asked: Sequence[AskedTool], results: Sequence[SentResult] | None) -> list[Span]:
    """With no times yet. `results` is None if no call followed. What came outside any result goes to the last tool."""
    left, spans = list(results or []), []
    for tool in asked:
        kind, purpose = role_of(tool.name, tool.arguments.encode(errors="replace"))
        own = [left.pop(place) for place in [n for n, each in enumerate(left) if each.call_id == tool.call_id][:1]]
        own += [each for each in left if each.call_id is None] if tool is asked[-1] else []
        outcome, returned = "unanswered" if results is None else None, _together(own, purpose == "look")
        spans.append(Span(0, 0, kind, 0, 0, "inferred", outcome, purpose, tool=tool.name or None, returned=returned))
    return spans


def _together(results: Sequence[SentResult], is_look: bool) -> Returned | None:
    if not results:
        return None
    parts = [each.returned for each in results]
    hashes = "".join(each.hash or "" for each in parts)
    images = tuple(size for each in parts for size in each.images)
    return Returned(sum(each.text_bytes for each in parts), images, digest(hashes.encode()) if is_look else None)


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
