from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OnElement, Placeholders, Refs

_AS_SCRIPT = """(target) => {
  const {x, y, width, height} = target.getBoundingClientRect();
  const [clientX, clientY] = [x + width / 2, y + height / 2];
  const at = {bubbles: true, cancelable: true, composed: true, button: 2, clientX, clientY};
  for (const type of ["mousedown", "contextmenu", "mouseup"]) target.dispatchEvent(new MouseEvent(type, at));
}"""


class RightClick(OnElement):
    """Clicks the target with the right button."""

    verb: ClassVar = "right_click"
    samples: ClassVar = {"ref": "1", "function": "1"}

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "function": _AS_SCRIPT}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        return super().recorded(values, find) if values.get("function", _AS_SCRIPT) == _AS_SCRIPT else None

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).click(button="right")
