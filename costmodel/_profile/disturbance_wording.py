"""What the monitor saw. A check that was not measured is written out as such, and never as zero."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from costmodel._show.document import COUNT, WHOLE, Block, Column, Note, Row, Table

if TYPE_CHECKING:
    from costmodel._profile.profiling import ProfiledVariant

UNMEASURED = "unmeasured"
SCREEN_TITLES = {
    "focus_switches": "Focus switches",
    "windows_raised": "Windows raised",
    "popups": "Pop-ups",
    "cursor_moves": "Cursor moves",
    "cursor_travel_px": "Travel px",
}
KEY_TITLES = {"keys_typed": "Keys typed", "keys_lost": "Keys lost", "keys_misdirected": "Keys misdirected"}
_TITLES = SCREEN_TITLES | KEY_TITLES
_BRIEF = {
    "focus_switches": "focus",
    "windows_raised": "raised",
    "popups": "pop-up",
    "cursor_moves": "cursor",
    "keys_lost": "lost",
    "keys_misdirected": "misdirected",
}


def disturbance_blocks(variants: Sequence["ProfiledVariant"], first: Column) -> list[Block]:
    """Nothing, unless the monitor was asked for. Keys have a table of their own, so that both fit a terminal."""
    if not any(variant.disturbance["monitored"] for variant in variants):
        return []
    rows = [_row(variant) for variant in variants]
    if all(row[key] == UNMEASURED for row in rows for key in _TITLES):
        return [Note(f"Disturbance: {UNMEASURED}.")]
    columns = {key: Column(title, key, "{}") for key, title in _TITLES.items()}
    keys = [columns.pop(key) for key in KEY_TITLES]
    blocks: list[Block] = [Table([first, Column("Disturbed", "verdict"), *columns.values()], rows, "Disturbance")]
    if any(variant.settings.get("simulate_user") for variant in variants):
        blocks.append(Table([first, *keys], rows, "The simulated user's typing"))
    if any(variant.episodes > 1 for variant in variants):
        blocks.append(Note("Counts are means over the episodes in which they were measured, failed ones included."))
    return blocks


def _row(variant: "ProfiledVariant") -> Row:
    seen, episodes = variant.disturbance, variant.episodes
    disturbed, unmeasured = seen["disturbed_episodes"], seen["unmeasured_episodes"] or 0
    if disturbed is None:
        verdict = UNMEASURED
    elif episodes == 1:
        verdict = "yes" if disturbed else "no"
    else:
        verdict = f"{disturbed} of {episodes - unmeasured}" + (f", {unmeasured} {UNMEASURED}" if unmeasured else "")
    patterns = dict.fromkeys(_TITLES, COUNT) | {"cursor_travel_px": WHOLE}
    cells = {key: UNMEASURED if seen[key] is None else Column("", key, patterns[key]).cell(seen) for key in _TITLES}
    return {"name": variant.name, "verdict": verdict, **cells}


def step_note(step: Row) -> str:
    """One cell for all of a step's counts, such as `1 focus, 2 cursor`."""
    parts = [f"{step[key]} {word}" for key, word in _BRIEF.items() if step.get(key)]
    missing = [word for key, word in _BRIEF.items() if key in step and step[key] is None]
    if all(step.get(key) is None for key in _BRIEF):
        return UNMEASURED
    return ", ".join([*parts, *(f"{word} {UNMEASURED}" for word in missing)]) or "none"
