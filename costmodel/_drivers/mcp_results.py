"""Reading a tool's result as its driver file describes it. A command's output is given the same shape."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from costmodel._drivers.actions.elements import Element
from costmodel._drivers.base import Expired, Observation, OwnWait
from costmodel._drivers.schema import DriverFile
from costmodel._drivers.selectors import Content, Selector, at_path
from costmodel._drivers.snapshot import Row
from costmodel._drivers.templates import as_text
from costmodel._inputs.errors import Refused
from costmodel._inputs.model import plain_key

if TYPE_CHECKING:
    from mcp.types import CallToolResult


class ResultPart(Struct):
    type: str = ""
    text: str = ""
    data: str = ""


class ToolResult(Struct, rename="camel"):
    """A result read off the wire. The SDK's own class would add most of a second to the start of `record`."""

    content: list[ResultPart] = []
    structured_content: Any = None
    is_error: bool | None = None


AnyResult: TypeAlias = "CallToolResult | ToolResult"


def _parts(result: AnyResult, type: str) -> list[Any]:
    return [part for part in result.content if part.type == type]


def text_of(result: AnyResult) -> str:
    return "\n".join(part.text for part in _parts(result, "text"))


def content_of(result: AnyResult) -> Content:
    return Content(text_of(result), result.structured_content)


def has_image(result: AnyResult) -> bool:
    return bool(_parts(result, "image"))


def images_of(result: AnyResult) -> list[bytes]:
    return [base64.b64decode(part.data) for part in _parts(result, "image")]


def check_refusal(result: AnyResult, file: DriverFile) -> None:
    """For an action. A refusal often comes without `isError`."""
    content, is_error, refusals = content_of(result), bool(result.is_error), file.refusals
    if refusals.expired and refusals.expired.matches(content, is_error):
        raise Expired(content.text)
    if is_error or (refusals.refused and refusals.refused.matches(content, is_error)):
        raise Refused(content.text)


def check_read(result: AnyResult, file: DriverFile) -> None:
    """An action's refusals do not apply to a read, where they could match the screen's own text."""
    unreadable = file.refusals.unreadable
    if result.is_error or (unreadable and unreadable.matches(content_of(result), False)):
        raise Refused(text_of(result))


def script_answer(result: AnyResult, file: DriverFile) -> str | None:
    """None if a dialog blocks the page. An error counts too, since a driver file may have the script throw."""
    content, blocked = content_of(result), file.refusals.blocked
    return None if blocked and blocked.holds(content) else content.text


def captured(selectors: Mapping[str, Selector], content: Content) -> dict[str, object]:
    found = {name: selector.find(content) for name, selector in selectors.items()}
    return {name: value for name, value in found.items() if value is not None}


def windows_of(result: AnyResult, file: DriverFile) -> frozenset[str]:
    return file.snapshot.window_ids(content_of(result))


def observation_of(result: AnyResult, file: DriverFile) -> Observation:
    content = content_of(result)
    return _observation(content.text, content, result, file)


def _observation(sent: str, state: Content, result: AnyResult, file: DriverFile) -> Observation:
    return Observation(
        sent,
        lambda: elements_from(file.snapshot.rows(state), file),
        lambda: images_of(result),
        lambda: captured(file.capture, state),
        # Junk has no elements either.
        lambda elements: bool(elements) and not file.snapshot.is_partial(state),
        result.structured_content,
    )


def state_of(result: AnyResult, file: DriverFile, folders: Sequence[Path]) -> Observation | None:
    """The state that came with an action, if any did. Its text is all that the model would be sent.

    A link is read from the first of `folders`, and never leads outside them, since the screen's text could forge one.
    """
    content, place = content_of(result), file.state
    if place is None:
        return None
    if place.path is not None:
        if (state := at_path(content.data, place.path)) is None:
            return None
        inner = Content(state) if isinstance(state, str) else Content(as_text(state), state)
        return _observation(content.text, inner, result, file)
    if place.file:
        text = _linked(place.file.find(content), folders)
        return _observation(f"{content.text}\n{text}", Content(text), result, file) if text else None
    whole = _observation(content.text, content, result, file)
    return (
        whole if (re.search(place.pattern, content.text, re.MULTILINE) if place.pattern else whole.elements) else None
    )


def _linked(link: Any, folders: Sequence[Path]) -> str | None:
    try:
        path = (folders[0] / link).resolve()
        inside = any(path.is_relative_to(folder.resolve()) for folder in folders)
        return path.read_text(encoding="utf-8", errors="replace") if inside and path.is_file() else None
    except (OSError, TypeError, ValueError):
        return None


def own_wait_of(result: AnyResult, file: DriverFile) -> OwnWait | None:
    if not (report := file.reported_wait):
        return None
    content = content_of(result)
    outcome = next(
        (name for name, selector in report if name != "elapsed_ms" and selector and selector.holds(content)), None
    )
    elapsed_ms = as_text(report.elapsed_ms.find(content)) if report.elapsed_ms else ""
    duration_s = round(float(elapsed_ms) / 1000, 6) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", elapsed_ms) else None
    return OwnWait(outcome, duration_s) if outcome or duration_s is not None else None


def elements_from(rows: Iterable[Row], file: DriverFile) -> list[Element]:
    roles = {plain_key(own): aria for own, aria in file.roles.items()}
    elements = []
    for row in rows:
        cells = ["" if cell is None else str(cell) for cell in row] + [""] * len(Element._fields)
        role, name, value, ref, checked, disabled, text_ref, depth, composed = cells[:9]
        role = roles.get(plain_key(role), role).lower()
        elements.append(
            Element(
                role,
                name,
                value,
                ref or None,
                _is_on(checked),
                _is_on(disabled),
                text_ref or None,
                int(depth or 0),
                _is_on(composed),
            )
        )
    return elements


def _is_on(state: str) -> bool:
    return state.lower() not in ("", "false", "0", "off")
