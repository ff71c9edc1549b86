"""Key names. A task uses the web's (`Enter`, `ArrowDown`, `Control+a`), in any case, or a usual short form."""

import re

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
