import logging
import time
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self
from weakref import WeakSet

from costmodel._record.joining import send_span
from costmodel._waits.settle import Settle
from costmodel._waits.signals.in_page import installer, question, readings_in
from costmodel._waits.signals.work import Work

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page

_Calls = Generator[Any, Any, None]
"""Yields what each call to Playwright gave, and is sent its result, so that one text serves both of its APIs."""
_DEFAULT = Settle.usual()
_LEAST_READ_S = 0.5
_prepared: WeakSet[object] = WeakSet()


class Settled:
    """A wait around an action. Its attributes are set when the block ends."""

    outcome: Literal["ready", "timed_out"] | None
    """None until then, and if the block raised."""
    pending: list[str]
    """What it was still waiting for when it reached its cap, such as `request GET /report`."""
    waited_s: float

    def __init__(self, page: Any, policy: Settle) -> None:
        self._page, self._policy = page, policy
        self.outcome, self.pending, self.waited_s = None, [], 0.0
        self._began_s = 0.0

    def __enter__(self) -> Self:
        if self._page.__module__.startswith("playwright.async_api"):
            raise TypeError("this page is from Playwright's async API; write `async with api.settled(page)`")
        _run(self._begin())
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:
            _run(self._wait())

    async def __aenter__(self) -> Self:
        await _run_async(self._begin())
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        if not error:
            await _run_async(self._wait())

    def _begin(self) -> _Calls:
        from playwright.sync_api import Error

        if self._page.context not in _prepared:
            yield self._page.context.add_init_script(f"({installer([Work])})()")
            _prepared.add(self._page.context)
        # A page that is on its way out needs no telling, and one that is closed will fail the action itself.
        with suppress(Error):
            if readings_in((yield self._page.evaluate(question([Work], begin=True)))) == [None]:
                yield self._page.evaluate(question([Work], begin=True, install=True))
        self._began_s = time.perf_counter()

    def _wait(self) -> _Calls:
        from playwright.sync_api import Error

        page, policy, start_s, install = self._page, self._policy, time.perf_counter(), False
        self.outcome = None
        while not self.outcome:
            busy, left_s = None, start_s + policy.cap_s - time.perf_counter()
            # A read is held up while the page navigates. Unlike `evaluate`, this one has a limit.
            with suppress(Error):
                ask, limit_ms = question([Work], install=install), 1000 * max(left_s, _LEAST_READ_S)
                answer = yield page.wait_for_function(ask, timeout=limit_ms)
                (busy,) = readings_in((yield answer.json_value())) or [None]
                install = busy is None
            self.pending = [] if page.is_closed() else busy.pending if busy else ["navigation"]
            if not self.pending and (not busy or busy.idle_s >= policy.quiet_s):
                self.outcome = "ready"
            elif time.perf_counter() >= start_s + policy.cap_s:
                self.outcome = "timed_out"
                waiting = ", ".join(self.pending) or "quiet"
                logging.getLogger("costmodel").warning(
                    "settled gave up after %g s, waiting for: %s", policy.cap_s, waiting
                )
            else:
                with suppress(Error):
                    yield page.wait_for_timeout(1000 * policy.every_s)
        self.waited_s = time.perf_counter() - start_s
        send_span("act", self._began_s, start_s, outcome="done")
        send_span("wait", start_s, start_s + self.waited_s, outcome=self.outcome, tool=policy.kind)


def _run(calls: _Calls) -> None:
    result = None
    with suppress(StopIteration):
        while True:
            result = calls.send(result)


async def _run_async(calls: _Calls) -> None:
    with suppress(StopIteration):
        call = next(calls)
        while True:
            try:
                result = await call
            except Exception as error:
                call = calls.throw(error)
            else:
                call = calls.send(result)


def settled(
    page: "Page | AsyncPage", *, cap_s: float | str = _DEFAULT.cap_s, quiet_s: float | str = _DEFAULT.quiet_s
) -> Settled:
    """Waits, at the end of a `with` or `async with` block, for the work that the block started in a Playwright page.

        with api.settled(page):
            page.get_by_role("button", name="Save").click()

    Put the first `page.goto` in such a block too, so that the page is followed from its start. Under
    `record --agent`, the block is recorded as an action and a wait.

    Args:
        page: A page of Playwright's sync or async API.
        cap_s: The longest wait. Reaching it raises nothing: a warning is logged, and `outcome` is `timed_out`.
        quiet_s: For how long nothing may have been pending.
    """
    return Settled(page, Settle.parse({"cap_s": cap_s, "quiet_s": quiet_s}, "settled"))
