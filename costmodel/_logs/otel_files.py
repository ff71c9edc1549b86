"""The files that spans come in: OTLP's JSON, Jaeger's JSON, and what the Python SDK's console exporter prints."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from costmodel._logs.base import DAMAGED, LogFile
from costmodel._logs.thread import seconds
from costmodel._trace.records import keyword

_T = TypeVar("_T")
_Nanoseconds = Annotated[int, Meta(gt=0, le=2**63 - 1)]
_Microseconds = Annotated[int, Meta(ge=0, le=2**53)]
_ERROR = ("2", "status_code_error", "error")


class Exported(NamedTuple):
    """A span, whichever file it came in."""

    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, object]
    failed: bool


class _Attribute(Struct):
    key: str
    value: object = None


def _plain(value: object) -> object:
    """OTLP's `AnyValue`, which names its type, as the JSON that it stands for."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind not in ("arrayValue", "kvlistValue") or not isinstance(inner, dict):
        return inner
    if kind == "arrayValue":
        return [_plain(each) for each in msgspec.convert(inner.get("values", []), list)]
    return {each.key: _plain(each.value) for each in msgspec.convert(inner.get("values", []), list[_Attribute])}


class _Status(Struct):
    code: int | str = 0
    status_code: str = ""

    @property
    def failed(self) -> bool:
        return keyword(self.status_code or str(self.code)) in _ERROR


class _OtlpSpan(Struct, rename="camel"):
    span_id: str
    start_time_unix_nano: _Nanoseconds
    end_time_unix_nano: _Nanoseconds
    trace_id: str = ""
    parent_span_id: str | None = None
    name: str = ""
    attributes: list[_Attribute] | None = None
    status: _Status | None = None

    def exported(self) -> Exported:
        values = {each.key: _plain(each.value) for each in self.attributes or ()}
        times, failed = (self.start_time_unix_nano, self.end_time_unix_nano), bool(self.status and self.status.failed)
        return Exported(self.trace_id, self.span_id, self.parent_span_id, self.name, *times, values, failed)


class _Reference(Struct, rename={"span_id": "spanID"}):
    span_id: str


class _JaegerSpan(
    Struct, rename={"trace_id": "traceID", "span_id": "spanID", "name": "operationName", "start": "startTime"}
):
    span_id: str
    start: _Microseconds
    duration: _Microseconds
    trace_id: str = ""
    name: str = ""
    references: list[_Reference] | None = None
    tags: list[_Attribute] | None = None

    def exported(self) -> Exported:
        values = {each.key: each.value for each in self.tags or ()}
        failed = keyword(str(values.get("otel.status_code"))) in _ERROR or keyword(str(values.get("error"))) == "true"
        parent = self.references[0].span_id if self.references else None
        times = (self.start * 1000, (self.start + self.duration) * 1000)
        return Exported(self.trace_id, self.span_id, parent, self.name, *times, values, failed)


class _SpanContext(Struct):
    trace_id: str
    span_id: str


class _ConsoleSpan(Struct):
    context: _SpanContext
    start_time: datetime
    end_time: datetime
    name: str = ""
    parent_id: str | None = None
    attributes: dict[str, object] | None = None
    status: _Status | None = None

    def exported(self) -> Exported:
        start_ns, end_ns = (round(seconds(stamp) * 1e6) * 1000 for stamp in (self.start_time, self.end_time))
        ids, failed = (self.context.trace_id, self.context.span_id), bool(self.status and self.status.failed)
        return Exported(*ids, self.parent_id, self.name, start_ns, end_ns, self.attributes or {}, failed)


class _Scope(Struct):
    spans: list[Raw] = []


class _Resource(Struct, rename="camel"):
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []
    trace: "_Export | None" = None
    """Tempo's wrapper."""
    result: "_Export | None" = None
    """That of Jaeger's third API."""
    data: list[_Scope] = []
    spans: list[Raw] = []
    context: object = None


def _decoder(shape: type[_T]) -> Callable[[Raw], _T]:
    return msgspec.json.Decoder(shape, strict=False).decode  # integers may be strings


_RECORD = msgspec.json.Decoder(Raw)
_EXPORT, _OTLP, _JAEGER, _CONSOLE = (
    _decoder(_Export),
    _decoder(_OtlpSpan),
    _decoder(_JaegerSpan),
    _decoder(_ConsoleSpan),
)


def recognises(record: dict[str, Any]) -> bool:
    inner = next((record[key] for key in ("trace", "result") if isinstance(record.get(key), dict)), record)
    traces = record["data"] if isinstance(record.get("data"), list) else [record]
    return (
        any(isinstance(inner.get(key), list) for key in ("resourceSpans", "batches"))
        or any(isinstance(trace, dict) and trace.keys() >= {"traceID", "spans"} for trace in traces)
        or (isinstance(record.get("context"), dict) and "span_id" in record["context"] and "start_time" in record)
    )


def _members(record: Raw) -> Iterator[tuple[Callable[[Raw], _OtlpSpan | _JaegerSpan | _ConsoleSpan], Raw]]:
    export = _EXPORT(record)
    export = export.trace or export.result or export
    if export.context:
        yield _CONSOLE, record
    for scope in (_Scope(export.spans), *export.data):
        yield from ((_JAEGER, span) for span in scope.spans)
    for resource in export.resource_spans + export.batches:
        for scope in resource.scope_spans + resource.instrumentation_library_spans:
            yield from ((_OTLP, span) for span in scope.spans)


def spans_in(file: LogFile) -> Iterator[Exported]:
    for record in file.records(_RECORD):
        try:
            members = list(_members(record))
        except (ValueError, RecursionError):
            file.leave_out(DAMAGED, lost=True)
            continue
        for decode, span in members:
            try:
                yield decode(span).exported()
            except (ValueError, RecursionError):
                file.leave_out("damaged span{s} left out; what {it|they} held is in no figure", lost=True)
