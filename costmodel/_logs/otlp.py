"""OpenTelemetry's spans of an agent: which of them are model calls and tools, and what the calls used."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from costmodel._inputs.limits import SPAN_NESTING
from costmodel._logs import otel_names as names
from costmodel._logs.base import REPEATED, UNEXPLAINED, LogFile, LogFormat, Logged
from costmodel._logs.otel_files import Exported, recognises, spans_in
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import date_of, give_result
from costmodel._models.rates import modifiers_of
from costmodel._models.usage import ONLY_IN_TOTAL, Usage, anthropic_usage, extras_of
from costmodel._trace.records import Span, Tokens, keyword
from costmodel._trace.tools import tool_span

_CLOCKS_DIFFER_NS = 20_000_000


@dataclass(eq=False)
class _Node:
    span: Exported
    vendors_usage: Usage | None = None
    """As the vendor reported it, where the span passes that on."""
    parent: "_Node | None" = None
    twins: "list[_Node]" = field(default_factory=list)
    """Other instrumentors' spans of the same call."""

    def first(self, keys: Sequence[str]) -> object:
        values = self.span.attributes
        return next((values[key] for key in keys if values.get(key) is not None), None)

    def text(self, keys: Sequence[str]) -> str | None:
        value = self.first(keys)
        return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def count(self, keys: Sequence[str]) -> int | None:
        text = str(self.first(keys)).removesuffix(".0")
        return int(text) if text.isdecimal() and len(text) <= 12 else None

    @cached_property
    def operation(self) -> str | None:
        """A value of `OPERATIONS`, or None for any other span."""
        name = self.span.name
        stated = name.removeprefix("claude_code.") if name.startswith("claude_code.") else self.text(names.OPERATION)
        if stated and (known := names.OPERATIONS.get(keyword(stated))):
            return known
        return "tool" if not stated and self.first(names.TOOL) else None

    @property
    def is_tool(self) -> bool:
        return self.operation == "tool"

    @cached_property
    def has_usage(self) -> bool:
        return self.count(names.INPUT) is not None or self.count(names.OUTPUT) is not None

    def ancestors(self) -> list["_Node"]:
        found: dict[_Node, None] = {}
        node = self.parent
        while node and node is not self and node not in found:
            found[node] = None
            node = node.parent
        return list(found)


def _node(span: Exported) -> _Node:
    """Without the attributes that are not read, which hold whole prompts."""
    given = span.attributes
    if names.ADK_RESPONSE in given:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            usage = json.loads(str(given[names.ADK_RESPONSE]))["usage_metadata"]
            given |= {f"adk.{key}": count for key, count in usage.items()}
    kept = {key: value for key, value in given.items() if key in names.KEPT or key.startswith(names.USAGE_PREFIXES)}
    node = _Node(span._replace(attributes=kept))
    if names.VERCEL_METADATA in given:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            node.vendors_usage = _passed_on(json.loads(str(given[names.VERCEL_METADATA])), node)
    return node


def _passed_on(metadata: dict[str, dict[str, Any]], node: _Node) -> Usage | None:
    """Anthropic's or Bedrock's usage. Version 5 of Vercel's SDK gives their count of the input, without the cache."""
    own, prompt = metadata.get("anthropic") or metadata["bedrock"], node.count(names.INPUT)
    reported = own.get("usage") or {}
    if "input_tokens" not in reported:
        if node.count(names.WRITE) is not None:
            return None
        written = own.get("cacheCreationInputTokens") or reported.get("cacheWriteInputTokens")
        reported = {"cache_creation_input_tokens": written, "cache_read_input_tokens": node.count(names.READ)}
    usage = anthropic_usage({"input_tokens": prompt, **reported, "output_tokens": node.count(names.OUTPUT)})
    # The span around several calls has their sum, and the last one's metadata.
    return usage if usage and prompt in (usage.tokens.input, usage.tokens.prompt) else None


def _innermost(nodes: list[_Node]) -> set[_Node]:
    """The calls. A span around one repeats or sums its usage, unless a tool lies between them."""
    counted = {node for node in nodes if node.has_usage}
    unreported = {node for node in nodes if node.operation == "model"} - counted
    calls = counted | unreported
    for node in counted | unreported:
        inside_tool = False
        for outer in node.ancestors():
            if node in counted and (not inside_tool or outer.operation == "agent"):
                calls.discard(outer)
            elif not inside_tool:
                calls.discard(node if outer in counted and outer.operation == "model" else outer)
            inside_tool |= outer.is_tool
    return {node for node in calls if not node.is_tool} or counted


def _pair_twins(calls: Iterable[_Node]) -> set[_Node]:
    """Gives the spans that repeat a call. Two instrumentors, as of a framework and of its client, may each write one
    with neither inside the other. Those have the same counts, and one lasts throughout the other.
    """
    alike: dict[tuple[int | None, int | None], list[_Node]] = defaultdict(list)
    repeats = set()
    # The span that is kept is one that has a place in its trace.
    for node in sorted(calls, key=lambda node: (node.parent is None, node.span.start_ns, node.span.span_id)):
        kept = alike[node.count(names.INPUT), node.count(names.OUTPUT)] if node.has_usage else []
        if first := next((each for each in kept if _is_twin(node, each)), None):
            first.twins.append(node)
            repeats.add(node)
        else:
            kept.append(node)
    return repeats


def _is_twin(node: _Node, first: _Node) -> bool:
    inner, outer = sorted((node.span, first.span), key=lambda span: span.end_ns - span.start_ns)
    if inner.start_ns < outer.start_ns - _CLOCKS_DIFFER_NS or inner.end_ns > outer.end_ns + _CLOCKS_DIFFER_NS:
        return False
    # Calls made side by side may be alike too, but the same instrumentor writes those.
    known = [(each.span.name, each.span.attributes.keys()) for each in (first, *first.twins)]
    one, other = ((each.text(names.MODEL) or "").rpartition("/")[2] for each in (node, first))
    return (node.span.name, node.span.attributes.keys()) not in known and (one in other or other in one)


def _usage(node: _Node) -> tuple[Usage, bool]:
    """Also gives whether the cache was reported at all. What a span lacks is taken from its copies around it."""
    prompt, output = node.count(names.INPUT) or 0, node.count(names.OUTPUT) or 0
    copies = [node, *node.twins, *(outer for outer in node.ancestors() if outer.count(names.INPUT) == prompt)]

    def count(keys: Sequence[str]) -> int | None:
        return next((found for copy in copies if (found := copy.count(keys)) is not None), None)

    def word(keys: Sequence[str]) -> str | None:
        words = (found for copy in copies if (found := copy.text(keys)))
        return next((found for found in words if keyword(found) not in names.FRAMEWORKS), None)

    read, written, reasoning = count(names.READ), count(names.WRITE) or 0, count(names.REASONING) or 0
    cached, total = (read or 0) + written, count(names.TOTAL)
    # The convention has the cache inside the input and reasoning inside the output. A total shows where it is not so.
    rest = (total or 0) - prompt - output
    plain_input = node.first(names.INPUT[: -len(names.INPUT_WITHOUT_CACHE)]) is None
    if plain_input or rest in (cached, cached + reasoning):
        prompt += cached
    if rest in (reasoning, cached + reasoning) or reasoning > output or (total is None and count(names.THOUGHTS)):
        output += reasoning
    tokens = Tokens.from_prompt(prompt, written, read or 0, output)
    unknown = [
        key
        for key in node.span.attributes
        if key.startswith(names.USAGE_PREFIXES) and key not in names.COUNTS
        if node.count([key]) and not re.search(names.ADDS_NOTHING, key)
    ]
    modifiers = modifiers_of(word(names.SPEED), word(names.SERVICE_TIER), word(names.REGION), word(names.PROVIDER))
    if own := next((copy.vendors_usage for copy in (node, *node.twins) if copy.vendors_usage), None):
        return replace(own, modifiers=own.modifiers or modifiers), True
    extras = extras_of({ONLY_IN_TOTAL: round((total or 0) - tokens.total)})
    return Usage(tokens, modifiers, unknown=tuple(unknown), extras=extras), read is not None


def _unexplained_tokens(nodes: list[_Node], made: dict[_Node, Span]) -> float:
    """What the spans that sum up others hold beyond the calls inside them."""
    inside: dict[_Node, float] = defaultdict(float)
    for node, span in made.items():
        for outer in {outer for each in (node, *node.twins) for outer in each.ancestors()} if span.tokens else ():
            inside[outer] += span.tokens.total if span.tokens else 0
    sums = [node for node in nodes if node.has_usage and node not in made and node in inside]
    return max([0, *((node.count(names.INPUT) or 0) + (node.count(names.OUTPUT) or 0) - inside[node] for node in sums)])


def _tool(node: _Node) -> Span:
    name = node.text(names.TOOL) or node.span.name.removeprefix("execute_tool ")
    span = tool_span(name, (node.text(names.ARGUMENTS) or "").encode(errors="replace"))
    if (result := node.text(names.RESULT)) is not None:
        span.outcome = "failed" if node.span.failed else None
        give_result(span, result)
    return span


def _episode(file: LogFile, nodes: list[_Node], repeats: set[_Node]) -> Logged:
    zero_ns = min(node.span.start_ns for node in nodes)
    wall_s = max(0, max(node.span.end_ns for node in nodes) - zero_ns) / 1e9
    logged = Logged(file.path, date_of(zero_ns / 1e9), [], wall_s)
    calls, reports_cache = _innermost(nodes) - repeats, False
    made: dict[_Node, Span] = {}
    for node in sorted(nodes, key=lambda node: (node.span.start_ns, node not in calls)):
        if node in calls or node.operation == "person":
            span = Span(0, 0, "model" if node in calls else "human", 0, 0, "measured")
        elif node.is_tool and not (node.parent and node.parent.is_tool and _is_wrapped(node)):
            span = _tool(node)
        else:
            continue
        made[node], outers = span, node.ancestors()
        span.start_s, span.basis = (node.span.start_ns - zero_ns) / 1e9, "measured"
        span.duration_s = max(0, node.span.end_ns - node.span.start_ns) / 1e9
        span.outcome = "failed" if node.span.failed else None
        file.leave_out("span{s} {ends|end} before starting, as the clock jumped", node.span.end_ns < node.span.start_ns)
        tool = next((outer for outer in outers if outer.is_tool), None)
        if tool and span.kind != "human":
            span.agent = tool.span.span_id
            if node in calls and tool in made:
                made[tool].kind, made[tool].purpose = "act", "delegate"
        if node in calls:
            span.model = next((name for each in [node, *outers] if (name := each.text(names.MODEL))), None)
            if (first_token_ms := node.count(names.FIRST_TOKEN_MS)) is not None:
                span.first_token_s = first_token_ms / 1000
            if node.operation == "embedding":
                span.kind, span.purpose = "other", "side_calls"
            output = 0 if node.operation == "embedding" else node.count(names.OUTPUT)
            if node.has_usage and None not in (node.count(names.INPUT), output):
                usage, reported = _usage(node)
                logged.usages.report(span, usage)
                reports_cache |= reported
        # A model span that stays open while its tools run had finished answering when the first began.
        elif call := next((made[outer] for outer in outers if outer in calls and outer in made), None):
            call.duration_s = min(call.duration_s, span.start_s - call.start_s)
    logged.spans = list(made.values())
    logged.marks = frozenset((*node.span[:2], *node.span[4:6], span.tokens) for node, span in made.items())
    file.leave_out(f"{UNEXPLAINED}, so the cost is too low", _unexplained_tokens(nodes, made), lost=True)
    if not reports_cache and any(span.tokens for span in logged.spans):
        logged.unknown = ("cache_losses",)
        file.leave_out("trace{s} {gives|give} no cache counts, so all the input is priced as uncached")
    # An agent's span that has no call inside it sums up any number of them.
    if any(node.operation == "agent" for node in calls):
        logged.unknown += ("model_calls",)
    roots = [node for node in nodes if node.parent is None]
    # A span is written when it ends, so a file that is cut short loses the outermost first.
    logged.open_ended = any(root.span.parent_id for root in roots)
    if len(roots) == 1 and roots[0].span.failed:
        logged.failure = "the root span's status is an error"
    return logged


def _is_wrapped(inner: _Node) -> bool:
    """Whether a tool span in another is of the same call. In Claude Code it is a child agent's."""
    return not inner.span.name.startswith("claude_code.")


def _nodes(file: LogFile) -> dict[tuple[str, str], _Node]:
    nodes = {}
    for span in spans_in(file):
        file.leave_out(REPEATED, (span.trace_id, span.span_id) in nodes)
        nodes[span.trace_id, span.span_id] = _node(span)
    return nodes


def _check_depth(file: LogFile, nodes: Iterable[_Node]) -> None:
    """Each span is judged by all those around it."""
    for node in nodes:
        SPAN_NESTING.check(len(node.ancestors()), file.path)


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    for file in in_turn(files):
        nodes = _nodes(file)
        traces: dict[str, list[_Node]] = defaultdict(list)
        for (trace_id, _), node in nodes.items():
            node.parent = nodes.get((trace_id, node.span.parent_id or ""))
            traces[trace_id].append(node)
        _check_depth(file, nodes.values())
        episodes: dict[str | None, list[_Node]] = defaultdict(list)
        repeats = _pair_twins(node for members in traces.values() for node in _innermost(members))
        for trace_id, members in traces.items():
            if any(node.operation or node.has_usage for node in members if node not in repeats):
                # With no span around the agent's run, each of its calls is a trace of its own.
                bare = all(node.is_tool or node.first(names.MODEL) for node in members if node.parent is None)
                episodes[None if bare and len(members) == 1 else trace_id] += members
        yield from (_episode(file, members, repeats) for members in episodes.values())


FORMAT = LogFormat(
    "OpenTelemetry GenAI spans",
    recognises,
    _read,
    (
        "Spans report no bill, no images and no cache lifetimes; writes are priced at the shorter lifetime.",
        "Only Claude Code's show a wait for a person, which otherwise counts as other time.",
    ),
)
