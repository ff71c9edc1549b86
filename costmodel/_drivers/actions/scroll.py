import re
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from costmodel._drivers.actions.base import Action, Browsing, Finder, Placeholders, Refs
from costmodel._drivers.actions.elements import Match, Target
from costmodel._drivers.actions.typed_text import OptionalText
from costmodel._inputs.model import AnyCase
from costmodel._inputs.quantities import Natural

_WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_NOTCH_PX, _USUAL_NOTCHES = 100, 3
# As a wheel does, it moves the nearest thing under the pointer that can move.
_AS_SCRIPT = """(target) => {
  const start = target ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2), [left, top] = [%d, %d];
  for (let box = start; box; box = box.parentElement ?? box.getRootNode().host) {
    const before = box.scrollLeft + box.scrollTop;
    box.scrollBy({left, top, behavior: "instant"});
    if (box.scrollLeft + box.scrollTop != before) return;
  }
}"""
_AGENTS_SCRIPT = re.compile(r"\(\) *=> *\{?\s*window\.scrollBy\((-?\d+), *(-?\d+)\);?\s*\}?")


class Scroll(Action, Match):
    """Scrolls the page, or what holds the target if one is given."""

    direction: Annotated[Literal["up", "down", "left", "right"], AnyCase]
    pixels: Natural = 600
    nth: Natural | None = None
    inside: OptionalText = None
    verb: ClassVar = "scroll"
    samples: ClassVar = {"ref": "1", "direction": "down", "notches": 1, "dx": 0, "dy": 1, "function": "1"}

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"direction": data} if isinstance(data, str) else data

    @property
    def targets(self) -> Sequence[Target]:
        return (
            [Target(role=self.role, name=self.name, nth=self.nth, inside=self.inside)] if self.role or self.name else []
        )

    @property
    def _by(self) -> tuple[int, int]:
        across, down = _WAYS[self.direction]
        return across * self.pixels, down * self.pixels

    def values(self, refs: Refs) -> Placeholders:
        return {
            "ref": next((refs[target] for target in self.targets), None),
            "direction": self.direction,
            "notches": max(1, round(self.pixels / _NOTCH_PX)),
            **dict(zip(("dx", "dy"), self._by, strict=True)),
            "function": _AS_SCRIPT % self._by,
        }

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        by = values.get("dx") or 0, values.get("dy") or 0
        if script := _AGENTS_SCRIPT.fullmatch(str(values.get("function")).strip()):
            by = int(script[1]), int(script[2])
        notches = values.get("notches", _USUAL_NOTCHES)
        if (way := _WAYS.get(str(values.get("direction")))) and isinstance(notches, int):
            by = way[0] * notches * _NOTCH_PX, way[1] * notches * _NOTCH_PX
        (dx, dy), found = by, find(values.get("ref"))
        if not (isinstance(dx, int | float) and isinstance(dy, int | float)) or (values.get("ref") and not found):
            return None
        direction = {way: name for name, way in _WAYS.items()}.get(((dx > 0) - (dx < 0), (dy > 0) - (dy < 0)))
        moved = {"direction": direction, "pixels": max(1, round(abs(dx + dy)))}
        return cls.model_validate(moved | (dict(found.target) if found else {})) if direction else None

    async def perform(self, browser: Browsing) -> None:
        for target in self.targets:
            await browser.locate(target).hover()
        if not self.targets and (size := browser.page.viewport_size):
            await browser.page.mouse.move(size["width"] / 2, size["height"] / 2)
        await browser.page.mouse.wheel(*self._by)

    def __str__(self) -> str:
        return f"{super().__str__()} {self.direction}"
