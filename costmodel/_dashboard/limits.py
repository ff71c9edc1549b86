"""Bounds on the work that an upload or a link can ask of the server. The command line has none of these."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from costmodel._inputs.errors import InputError
from costmodel._scenario.loading import Scenario

MOST_VARIANTS = 30
MOST_ACTIONS = 1000
LONGEST_S = 30.0
LONGEST_SEARCH_S = 120.0
"""For the search for a wait, which holds up no redraw."""
_REMEDY = "use the command line for it"


class _TooLong(BaseException):
    """Not an Exception, so that nothing on its way out takes it for a failure of its own."""


@contextmanager
def time_limit(longest_s: float | None = None) -> Iterator[Callable[[], None]]:
    """How long a simulation takes cannot be told from its inputs, so one that runs on is stopped.

    Streamlit runs a page off the main thread, where no signal can reach it. What this gives stops the work early.
    """
    thread, running = ctypes.c_ulong(threading.get_ident()), threading.Lock()

    def stop() -> None:
        if running.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_TooLong))

    longest_s = longest_s or LONGEST_S
    timer = threading.Timer(longest_s, stop)
    timer.daemon = True
    try:
        try:
            timer.start()
            yield stop
        finally:
            running.acquire(blocking=False)
            timer.cancel()
    except _TooLong:
        raise InputError(f"this was stopped after {longest_s:g} s, which is the page's limit; {_REMEDY}") from None


def check_scenario(scenario: Scenario) -> None:
    if (count := len(scenario.variants)) > MOST_VARIANTS:
        raise InputError(f"there are {count:,} variants, and the page's limit is {MOST_VARIANTS}; {_REMEDY}")
    for variant in scenario.variants:
        actions = variant.inputs.task.typical_actions
        if actions > MOST_ACTIONS:
            raise InputError(f"a task has {actions:,.0f} actions, and the page's limit is {MOST_ACTIONS:,}; {_REMEDY}")
