"""OpenTelemetry's GenAI spans in OTLP JSON: one export, or a collector's file with one on each line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from costmodel._limits import SPAN_NESTING
from costmodel._logs.base import LogFile, LogFormat, Logged
from costmodel._logs.thread import date_of
from costmodel._trace.content import measure
from costmodel._trace.records import Span, Tokens, keyword
from costmodel._trace.tools import role_of

# The convention's name for each, then the older ones that instrumentations still write.
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.details.cache_read_tokens",
)
_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
)
_MODEL = ("gen_ai.response.model", "gen_ai.request.model")
_RESULT = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response")
_OPERATION = "gen_ai.operation.name"
_INFERENCE = ("chat", "generate_content", "text_completion")
_ERROR = ("2", "status_code_error", "error")
_Nanoseconds = Annotated[int, msgspec.Meta(gt=0, le=2**63 - 1)]


class _Value(Struct, rename="camel"):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None


class _Attribute(Struct):
    key: str
    value: _Value | None = None


class _Status(Struct):
    code: int | str = 0


class _Span(Struct, rename="camel"):
    span_id: str
    start_time_unix_nano: _Nanoseconds
    end_time_unix_nano: _Nanoseconds
    trace_id: str = ""
    parent_span_id: str | None = None
    name: str = ""
    attributes: list[_Attribute] | None = None
    status: _Status | None = None


class _Scope(Struct):
    spans: list[msgspec.Raw] = []


class _Resource(Struct, rename="camel"):
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []
    trace: "_Export | None" = None


_DECODER = msgspec.json.Decoder(_Export)
_SPAN = msgspec.json.Decoder(_Span, strict=False)  # integers may be strings


def _recognises(record: dict[str, Any]) -> bool:
    inner = record["trace"] if isinstance(record.get("trace"), dict) else record
    return any(isinstance(inner.get(key), list) for key in ("resourceSpans", "batches"))


@dataclass(eq=False)
class _Node:
    span: _Span
    values: dict[str, Any]
    parent: "_Node | None" = None

    def first(self, keys: Sequence[str]) -> Any:
        return next((self.values[key] for key in keys if key in self.values), None)

    def count(self, keys: Sequence[str]) -> int | None:
        text = str(self.first(keys)).removesuffix(".0")
        return int(text) if text.isdecimal() and len(text) <= 12 else None

    @property
    def is_tool(self) -> bool:
        operation = self.values.get(_OPERATION)
        return str(operation) == "execute_tool" if operation else "gen_ai.tool.name" in self.values

    @property
    def has_usage(self) -> bool:
        return self.count(_INPUT) is not None or self.count(_OUTPUT) is not None

    @property
    def failed(self) -> bool:
        return self.span.status is not None and keyword(str(self.span.status.code)) in _ERROR

    def ancestors(self) -> list["_Node"]:
        found: dict[_Node, None] = {}
        node = self.parent
        while node and node is not self and node not in found:
            found[node] = None
            node = node.parent
        return list(found)


def _node(span: _Span) -> _Node:
    values = {}
    for attribute in span.attributes or ():
        given = [each for each in msgspec.structs.astuple(attribute.value or _Value()) if each is not None]
        if given and attribute.key.startswith(("gen_ai.", "gcp.vertex.agent.tool_response")):
            values[attribute.key] = given[0]
    if _OPERATION in values:
        values[_OPERATION] = keyword(str(values[_OPERATION]))
    return _Node(span, values)


def _innermost(nodes: list[_Node]) -> set[_Node]:
    """The calls. A span around one repeats or sums its usage, unless a tool lies between them."""
    counted = {node for node in nodes if node.has_usage}
    unreported = {node for node in nodes if node.values.get(_OPERATION) in _INFERENCE} - counted
    calls = counted | unreported
    for node in counted | unreported:
        inside_tool = False
        for outer in node.ancestors():
            if node in counted and (not inside_tool or outer.values.get(_OPERATION) == "invoke_agent"):
                calls.discard(outer)
            elif not inside_tool:
                calls.discard(node if outer in counted and outer.values.get(_OPERATION) in _INFERENCE else outer)
            inside_tool |= outer.is_tool
    return {node for node in calls if not node.is_tool} or counted


def _tokens(node: _Node) -> tuple[Tokens, bool]:
    """Also gives whether the cache was reported at all."""
    total = node.count(_INPUT) or 0
    copies = [node, *(outer for outer in node.ancestors() if outer.count(_INPUT) == total)]
    read, written = (
        next((count for copy in copies if (count := copy.count(keys)) is not None), None) for keys in (_READ, _WRITE)
    )
    cached = (read or 0) + (written or 0)
    # The convention has the cache inside the input. A smaller input can only be one that excludes it.
    uncached = total - cached if total >= cached else total
    return Tokens(uncached, written or 0, 0, read or 0, node.count(_OUTPUT) or 0), read is not None


def _episode(file: LogFile, nodes: list[_Node]) -> Logged:
    zero_ns = min(node.span.start_time_unix_nano for node in nodes)
    calls, reports_cache = _innermost(nodes), False
    made: dict[_Node, Span] = {}
    for node in sorted(nodes, key=lambda node: (node.span.start_time_unix_nano, node not in calls)):
        if node not in calls and (not node.is_tool or (node.parent and node.parent.is_tool)):
            continue
        start_ns, end_ns, outers = node.span.start_time_unix_nano, node.span.end_time_unix_nano, node.ancestors()
        span = made[node] = Span(0, 0, "model", (start_ns - zero_ns) / 1e9, max(0, end_ns - start_ns) / 1e9, "measured")
        span.outcome = "failed" if node.failed else None
        if tool := next((outer for outer in outers if outer.is_tool), None):
            span.agent = tool.span.span_id
            if node in calls and tool in made:
                made[tool].kind, made[tool].purpose = "act", "delegate"
        if node in calls:
            span.model = next((str(name) for each in [node, *outers] if (name := each.first(_MODEL))), None)
            if node.values.get(_OPERATION) == "embeddings":
                span.kind, span.purpose = "other", "side_calls"
            if node.has_usage:
                span.tokens, reported = _tokens(node)
                reports_cache |= reported
            continue
        span.tool = str(node.values.get("gen_ai.tool.name", node.span.name.removeprefix("execute_tool ")))
        span.kind, span.purpose = role_of(span.tool, str(node.values.get("gen_ai.tool.call.arguments")).encode())
        if (result := node.first(_RESULT)) is not None:
            span.returned, _ = measure(str(result), span.purpose == "look" and not node.failed)
        # A model span that stays open while its tools run had finished answering when the first began.
        if call := next((made[outer] for outer in outers if outer in calls and outer in made), None):
            call.duration_s = min(call.duration_s, span.start_s - call.start_s)
    wall_s = max(0, max(node.span.end_time_unix_nano for node in nodes) - zero_ns) / 1e9
    logged = Logged(file.path, date_of(zero_ns / 1e9), list(made.values()), wall_s)
    if calls and not reports_cache:
        logged.unknown = ("cache_losses",)
        file.leave_out("trace(s) give no cache counts, so all their input is priced as uncached")
    roots = [node for node in nodes if node.parent is None]
    if len(roots) == 1 and roots[0].failed:
        logged.failure = "the root span's status is an error"
    return logged


def _nodes(file: LogFile) -> dict[tuple[str, str], _Node]:
    nodes = {}
    for export in file.records(_DECODER):
        export = export.trace or export
        for resource in export.resource_spans + export.batches:
            for scope in resource.scope_spans + resource.instrumentation_library_spans:
                for raw in scope.spans:
                    try:
                        span = _SPAN.decode(raw)
                        nodes[span.trace_id, span.span_id] = _node(span)
                    except (ValueError, RecursionError):
                        file.leave_out("damaged span(s) left out; what they held is in no figure")
    return nodes


def _check_depth(file: LogFile, nodes: Iterable[_Node]) -> None:
    """Each span is judged by all those around it."""
    for node in nodes:
        SPAN_NESTING.check(len(node.ancestors()), file.path)


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    for file in files:
        nodes = _nodes(file)
        traces: dict[str, list[_Node]] = defaultdict(list)
        for (trace_id, _), node in nodes.items():
            node.parent = nodes.get((trace_id, node.span.parent_span_id or ""))
            traces[trace_id].append(node)
        _check_depth(file, nodes.values())
        episodes: dict[str | None, list[_Node]] = defaultdict(list)
        for trace_id, members in traces.items():
            if any(node.values for node in members):
                # With no span around the agent's run, each of its calls is a trace of its own.
                bare = all(node.is_tool or node.first(_MODEL) for node in members if node.parent is None)
                episodes[None if bare and len(members) == 1 else trace_id] += members
        yield from (_episode(file, members) for members in episodes.values())


FORMAT = LogFormat(
    "OpenTelemetry GenAI spans",
    _recognises,
    _read,
    (
        "Spans report no bill, no images and no cache lifetimes; writes are priced at the shorter lifetime.",
        "They do not show a wait for a person, which counts as other time.",
    ),
)
