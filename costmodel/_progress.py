"""Telling whoever listens how far long work has come."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Listener = Callable[[str, bool], None]
"""Takes a line of text, and whether that line should outlast the next."""
_Item = TypeVar("_Item")
_LISTENER: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    earlier = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(earlier)


def tell(text: str) -> None:
    if listener := _LISTENER.get():
        listener(text, False)


def counting(items: Collection[_Item], what: str) -> Iterator[_Item]:
    """Yields the items, and tells of each as in `Simulating point 3 of 40`, unless there is only one."""
    for number, item in enumerate(items, 1):
        if len(items) > 1:
            tell(f"{what} {number:,} of {len(items):,}")
        yield item
