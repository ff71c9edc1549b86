"""Running an agent's command behind the proxy, once for each episode."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from PIL import Image

from costmodel._drivers.processes import family
from costmodel._inputs.errors import DriverError, InputError, suggest
from costmodel._models.listing import resolve_model
from costmodel._record import joining
from costmodel._record.joining import open_inbox
from costmodel._record.model_proxy.bookkeeping import AgentRun, EpisodeBook, GivenPrices
from costmodel._record.model_proxy.calls import Exchange
from costmodel._record.model_proxy.forwarding import forwarding
from costmodel._record.model_proxy.upstreams import VENDORS, pointed_at, read_upstreams
from costmodel._record.model_proxy.wires.formats import format_of
from costmodel._record.outputs import Warnings, claim, say
from costmodel._replay.settings import DEFAULT_MODEL
from costmodel._scenario.layers import Given, flatten, nest
from costmodel._scenario.model_inputs import ModelInputs, resolve_billing
from costmodel._show.words import counted
from costmodel._trace.run_file import RunWriter

_GRACE_S = 2.0
_SETTINGS = ("model.name", "model.date", "model.prices", "model.cache.lifetime_s", "model.cache.min_tokens")
_NO_CALL = (
    "the agent made no model call through the proxy. Its client must take its address from "
    f"{', '.join(VENDORS)}, whichever is its vendor's. If its code or settings name an address, remove that, and put "
    "it in the variable before you run costmodel. An agent in a container cannot reach the proxy"
)


@dataclass(frozen=True)
class AgentOptions:
    command: Sequence[str]
    out: Path
    repeat: int
    prices: GivenPrices
    overwrite: bool
    close_apps: bool


def read_prices(model: str | None, changes: Mapping[str, object]) -> GivenPrices:
    layer = flatten(changes, "--set") | ({"model.name": Given(model)} if model else {})
    for key in layer:
        if not key.startswith(_SETTINGS):
            raise InputError(f"--set: {key} is not a setting of record --agent; {suggest(key, _SETTINGS)}")
    inputs = ModelInputs.parse(nest(layer, "--set").get("model", {}), "--set")
    rules = {f"model.cache.{key}": getattr(inputs.cache, key) for key in inputs.cache.model_fields_set}
    return GivenPrices(resolve_billing(inputs, "--model").rates, rules)


async def record_agent(options: AgentOptions) -> tuple[int, Path | None]:
    """Gives the last exit code that was not 0, and the run file if there was anything to write."""
    upstreams = read_upstreams()
    if not shutil.which(options.command[0]):
        raise InputError(f"{options.command[0]} is not a program that can be run; give the agent's command after --")
    # Loaded later, each would hold up a call that was under way.
    resolve_model(DEFAULT_MODEL)
    Image.preinit()
    with ExitStack() as stack:
        inbox = stack.enter_context(open_inbox())
        path, number = claim(options.out, options.overwrite)
        stack.callback(_remove_if_empty, path)
        run = AgentRun(stack.enter_context(RunWriter(path, overwrite=True)), options.prices, inbox, Warnings())
        episodes = _Episodes(options, run, stack.enter_context(ThreadPoolExecutor(1, "costmodel-bookkeeping")))
        say(f"recording to {path}" + (f", because {options.out.name} exists" if number > 1 else ""))
        codes: list[int] = []
        async with forwarding(upstreams, lambda path: bool(format_of(path)), episodes.ended) as stand_ins:
            variables = pointed_at(stand_ins) | {joining.VARIABLE: str(inbox.path)}
            while len(codes) < options.repeat and (run.calls or not codes):
                codes.append(await episodes.run(len(codes) + 1, variables))
    if run.calls:
        failed = f", of which {sum(map(bool, codes)):,} failed" if any(codes) else ""
        made = f"{counted(run.calls, 'model call')} in {counted(len(codes), 'episode')}{failed}"
        say(f"recorded {made}; see where the time went with: costmodel profile {path}")
    else:
        say(f"warning: {_NO_CALL}")
    return next(filter(None, reversed(codes)), 0), path if run.started and path.exists() else None


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        if path.is_file() and not path.stat().st_size:
            path.unlink()


class _Episodes:
    def __init__(self, options: AgentOptions, run: AgentRun, bookkeeper: ThreadPoolExecutor) -> None:
        self._options, self._run, self._bookkeeper = options, run, bookkeeper
        self._book: EpisodeBook | None = None

    def ended(self, exchange: Exchange) -> None:
        if self._book:
            self._bookkeeper.submit(self._book.add, exchange)

    async def run(self, number: int, variables: Mapping[str, str]) -> int:
        """The agent has our terminal, so it gets Ctrl-C as it would without us."""
        with ExitStack() as stack:
            environment = stack.enter_context(family()).env if self._options.close_apps else dict(os.environ)
            self._book = book = EpisodeBook(self._run, number)
            try:
                agent = subprocess.Popen(self._options.command, env=environment | dict(variables))
            except OSError as error:
                raise DriverError(f"{self._options.command[0]} could not be started: {error.strerror}") from None
            cause: str | None = "interrupted"
            try:
                code = await asyncio.to_thread(agent.wait)
                cause = f"the agent was ended by signal {-code}" if code < 0 else None
                cause = f"the agent exited with code {code}" if code > 0 else cause
            finally:
                end_s = time.perf_counter()
                with anyio.CancelScope(shield=True):
                    await _stop(agent)
                    await asyncio.sleep(0.05)  # for the calls that it left under way to be seen as cancelled
                    self._book = None
                    await asyncio.wrap_future(self._bookkeeper.submit(book.end, end_s, cause))
        return 128 - code if code < 0 else code


async def _stop(agent: "subprocess.Popen[bytes]") -> None:
    for stop in (agent.terminate, agent.kill):
        deadline_s = time.perf_counter() + _GRACE_S
        while agent.returncode is None and time.perf_counter() < deadline_s:
            await asyncio.sleep(0.01)
        if agent.returncode is None:
            stop()
