"""Key names. A task uses the web's (`Enter`, `ArrowDown`, `Control+a`), in any case, or a usual short form."""

import re
from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders, Refs
from costmodel._drivers.actions.typed_text import TypedText

_NAMES = [
    *("Alt", "Control", "Meta", "Shift", "Enter", "Escape", "Tab", "Space", "Backspace", "Delete", "Insert"),
    *("Home", "End", "PageUp", "PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
    *(f"F{number}" for number in range(1, 13)),
]
_SPELLINGS = (
    {name.lower(): name for name in _NAMES}
    | {name.lower().removeprefix("arrow"): name for name in _NAMES}
    | {"ctrl": "Control", "cmd": "Meta", "option": "Alt", "return": "Enter", "esc": "Escape", "del": "Delete"}
)


def split_chord(chord: str) -> list[str]:
    """The modifiers, then the key. `Control++` ends in a plus."""
    parts = [part.strip() for part in re.split(r"(?<=[^+])\+(?=.)", chord.strip())]
    return [_SPELLINGS.get(part.lower(), part) for part in parts]


class Key(OneValue):
    """Presses a key as the web names it, such as Enter, ArrowDown or Control+a."""

    value: TypedText
    verb: ClassVar = "key"
    also_under: ClassVar = ("key", "name")
    samples: ClassVar = {"text": "1", "keys": [], "key": "1", "modifiers": [], "chord": "1"}

    def values(self, refs: Refs) -> Placeholders:
        """The driver file spells `keys` in its own way, and makes `key`, `modifiers` and `chord` of them."""
        return {"text": str(self.value), "keys": split_chord(self.value)}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        keys = values.get("keys")
        return cls(value="+".join(split_chord("+".join(keys)))) if isinstance(keys, list) and any(keys) else None

    async def perform(self, browser: Browsing) -> None:
        await browser.page.keyboard.press("+".join(split_chord(self.value)))
