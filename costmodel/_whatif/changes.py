"""All the changes, and reading one from its spelling."""

from collections.abc import Sequence

from costmodel._inputs.errors import InputError, suggest
from costmodel._whatif.base import Change
from costmodel._whatif.caching import CacheLifetime, PromptCaching, SharedPrefix, StablePrefix
from costmodel._whatif.calls import Batch, ReturnsState
from costmodel._whatif.context import CompactAt, KeepResults, KeepScreenshots, PruneEvery
from costmodel._whatif.model import Latency, Model
from costmodel._whatif.run import Measured
from costmodel._whatif.sizes import NoScreenshots, Prefix, Results, Screenshot, Tools
from costmodel._whatif.wait import Wait

# In the order in which they are applied, so that the order in which they are typed does not matter: the calls first,
# then the sizes, then what stays in the context, and last how that is cached.
_ALL: tuple[type[Change], ...] = (
    *(Wait, ReturnsState, Batch),
    *(NoScreenshots, Screenshot, Tools, Prefix, Results, Model, Latency),
    *(PruneEvery, KeepScreenshots, KeepResults, CompactAt),
    *(PromptCaching, StablePrefix, SharedPrefix, CacheLifetime),
)
CHANGES = {kind.name: kind for kind in _ALL}
_SAME_AS = {"driver_wait": "wait", "stale_screen": "wait"}
"""A better wait is the cure for a sleep in the driver, and for a stale screen."""


def in_order(changes: Sequence[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: _ALL.index(type(change)))


def parse_changes(texts: Sequence[str], measured: Measured | None = None) -> list[Change]:
    """A change that needs a value and has none gets the one that the ranking would try on the run."""
    changes: dict[str, Change] = {}
    for text in texts:
        typed, equals, value = (part.strip() for part in str(text).partition("="))
        name = typed.lower().replace("-", "_").replace(" ", "_")
        name = _SAME_AS.get(name, name)
        if name not in CHANGES:
            raise InputError(f"--change {text}: there is no such change; {suggest(name, CHANGES)}")
        if name in changes:
            raise InputError(f"--change {name} is given twice; keep one")
        kind = CHANGES[name]
        if kind.example and not value:
            usual = kind.worth_trying(measured) if measured and measured.threads else []
            if equals or not (usual or kind is Wait):
                raise InputError(f"--change {text}: give it a value, as in {name}={kind.example}")
            value = (usual[0] if usual else None) or kind.example
        changes[name] = kind(value or None)
    return in_order(list(changes.values()))
