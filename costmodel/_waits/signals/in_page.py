"""Signals that a script in a web page keeps, and how they are read through any driver that can run JavaScript.

A signal's script may run many times in one page. It leaves an object at `window[Symbol.for("costmodel.NAME")]`, whose
`begin()` is called before an action and whose `read()` gives a `Busy`.
"""

import json
import re
from collections.abc import Sequence
from typing import ClassVar
from urllib.parse import unquote

import msgspec

from costmodel._inputs.errors import Refused
from costmodel._waits.signals.base import Eyes, Signal

# Drivers wrap and quote a script's answer each in their own way, so it is marked and has no character to quote.
_ASK = """() => "costmodel=" + encodeURIComponent(JSON.stringify(NAMES.map(name => {
  const signal = window[Symbol.for("costmodel." + name)], reading = signal?.read();
  if (BEGIN) signal?.begin();
  return reading;
}))) + ";" """
_ANSWER = re.compile(r"costmodel=(%5B[^;\s]*);")
_TRIES = 5
"""A read fails if the page navigates under it."""


class Busy(msgspec.Struct):
    """When a page has been busy since the action began."""

    date_s: float = 0.0
    """When it was read, in seconds since 1970."""
    busy_s: list[tuple[float, float]] = []
    """Each start and end, in order, counted from the read. One that is not over ends when it is expected to."""
    timers_s: list[float] = []
    """When each timer that is waited for is due, counted from the read."""
    pending: list[str] = []
    """What is not over. The first word of each is its kind, and the rest may quote the page."""
    left_running: list[str] = []
    """What the action started and is not waited for, such as a poll."""

    @property
    def idle_s(self) -> float:
        """For how long nothing has been pending."""
        return -self.busy_s[-1][1] if self.busy_s else float("inf")


class PageSignal(Signal[Busy]):
    call = "evaluate"
    script: ClassVar[str]

    async def begin(self) -> None:
        await read_together(self._eyes, [type(self)], begin=True)

    async def read(self) -> Busy:
        return (await read_together(self._eyes, [type(self)]))[0]


def installer(signals: Sequence[type[PageSignal]]) -> str:
    """A JavaScript function that installs them."""
    return "() => {\n" + ";\n".join(signal.script for signal in signals) + "\n}"


def question(signals: Sequence[type[PageSignal]], begin: bool = False, install: bool = False) -> str:
    """A JavaScript function that reads them, and with `begin` then marks the start of an action."""
    ask = _ASK.replace("NAMES", json.dumps([signal.name for signal in signals])).replace("BEGIN", json.dumps(begin))
    return f"() => (({installer(signals)})(), ({ask})())" if install else ask


def readings_in(answer: str) -> list[Busy | None] | None:
    """None if it is no answer to a `question`. A reading is None where the page does not have that script."""
    try:
        found = _ANSWER.search(answer)
        return msgspec.json.decode(unquote(found[1]), type=list[Busy | None]) if found else None
    except msgspec.DecodeError:
        return None


async def read_together(eyes: Eyes, signals: Sequence[type[PageSignal]], begin: bool = False) -> list[Busy]:
    """A page that a script dialog blocks is idle: nothing more happens until the agent answers."""
    install = False
    for _ in range(_TRIES):
        if (answer := await eyes.evaluate(question(signals, begin, install))) is None:
            return [Busy() for _ in signals]
        readings = readings_in(answer)
        if len(found := [each for each in readings or () if each]) == len(signals):
            return found
        if readings and not install:
            install = True
            await eyes.run_in_new_pages(installer(signals))
    raise Refused("the page would not run the wait's script")
