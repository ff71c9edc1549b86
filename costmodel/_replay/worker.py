"""Running async work from synchronous code, even where an event loop already runs, as in Jupyter."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context

import anyio

_POLL_S = 0.1


def run_on_worker(work: Callable[[], Awaitable[None]]) -> None:
    """Ctrl-C cancels the work, and is raised again only once the work has cleaned up after itself."""
    cancel: list[Callable[[], None]] = []
    errors: list[BaseException] = []
    interrupted, done = threading.Event(), threading.Event()

    async def cancellable() -> None:
        token = anyio.lowlevel.current_token()
        with anyio.CancelScope() as scope:
            cancel.append(lambda: anyio.from_thread.run_sync(scope.cancel, token=token))
            if not interrupted.is_set():
                await work()

    def run() -> None:
        try:
            anyio.run(cancellable)
        except BaseException as error:
            errors.append(_first_cause(error))
        finally:
            done.set()

    # In a copy of the context, so that it has the same listener for its progress.
    threading.Thread(target=copy_context().run, args=(run,), name="costmodel-replay").start()
    while not done.is_set():
        try:
            if interrupted.is_set() and cancel:
                with suppress(RuntimeError):  # the work ended just then
                    cancel.pop()()
            # Windows does not deliver Ctrl-C to a wait that has no timeout.
            done.wait(_POLL_S)
        except KeyboardInterrupt:
            interrupted.set()
    if interrupted.is_set():
        raise KeyboardInterrupt
    if errors:
        raise errors[0]


def _first_cause(error: BaseException) -> BaseException:
    """Task groups wrap whatever passes through them."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
