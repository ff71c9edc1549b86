"""What readers rely on in the free-form parts of a run file. Keys and events that are not named here pass unread."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, defstruct

from costmodel._inputs.limits import NESTING
from costmodel._trace.records import DISTURBANCES, Amount, Event, Header, Moment, Record, Size, Variant

_Positive = Annotated[float, Meta(gt=0, le=1e12)]
_VERDICTS = ("gui_only", "undisturbed", "timed_out", "monitored", "completed")


def _shape(required: dict[str, Any], optional: dict[str, Any] | None = None) -> type[Struct]:
    fields: list[Any] = [*required.items(), *((key, kind, None) for key, kind in (optional or {}).items())]
    names = {key.replace(".", "_"): key for key, *_ in fields}
    renamed: list[Any] = [(key.replace(".", "_"), *rest) for key, *rest in fields]
    return defstruct("Shape", renamed, rename=names)


_EVENTS = {
    "warning": _shape({"text": str}),
    "first_observation": _shape({"text_bytes": Amount, "images": list[Size]}),
    "ready": _shape({"after_s": Moment}, {"read_s": Amount, "slowest_read_s": Amount}),
    "change": _shape({"of": str}),
    "watched": _shape({}, dict.fromkeys(("tree_s", "screenshot_s", "decode_s", "windows_s", "script_s"), Amount)),
    "busy": _shape({"of": str, "spells_s": list[tuple[Moment, Moment]]}),
    "own_wait": _shape({}, {"outcome": str | None, "duration_s": Amount | None}),
    "late_check": _shape({}, {"changed": bool | None}),
    "disturbance": _shape({"kind": str}, {"travel_px": Amount}),
    "checks": _shape({}, dict.fromkeys(_VERDICTS, bool | None) | dict.fromkeys(DISTURBANCES, Amount | None)),
    "reported_cost": _shape({"usd": Amount, "web_searches": Amount}),
}
_CHANGES = {
    "pixels": _shape({"after_s": Moment, "share": Annotated[float, Meta(ge=0, le=1)]}),
    "tree": _shape({"after_s": Moment}),
    "windows": _shape({"after_s": Moment}),
    "events": _shape({}, {"after_s": Moment}),
}
REPLAY_SETTINGS = {
    "think_s": Amount | None,
    "model.output_tokens": Amount,
    "model.prefix_tokens": Amount,
    "model.bytes_per_token": _Positive,
    "agent.look_rate": Amount,
    "agent.second_looks": Amount,
    "driver.returns_state": bool,
    "driver.tools_in_prefix": bool,
    "change_signal": str | None,
}
_SETTINGS = _shape(
    {}, REPLAY_SETTINGS | dict.fromkeys(("model.cache.lifetime_s", "model.cache.min_tokens"), Amount | None)
)


def _check_nesting(tree: dict[str, Any]) -> None:
    level: list[Any] = [tree]
    for _ in range(NESTING.most):
        inner = (each for node in level for each in (node.values() if isinstance(node, dict) else node))
        if not (level := [each for each in inner if isinstance(each, dict | list)]):
            return
    raise RecursionError


def check_details(record: Record) -> None:
    """Raises msgspec's ValidationError, or RecursionError for nesting past the limit."""
    match record:
        case Event():
            if shape := _EVENTS.get(record.name):
                msgspec.convert(record.detail, shape)
            if record.name == "change" and (shape := _CHANGES.get(record.detail["of"])):
                msgspec.convert(record.detail, shape)
        case Variant():
            _check_nesting(record.settings)
            msgspec.convert(record.settings, _SETTINGS)
        case Header():
            _check_nesting(record.machine)
