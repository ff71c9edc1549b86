"""Running an agent's command behind the proxy, once for each episode."""

import asyncio
import os
import queue
import shlex
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from PIL import Image

from costmodel._drivers.processes import family
from costmodel._inputs.errors import InputError, suggest
from costmodel._models.listing import resolve_model
from costmodel._record import joining
from costmodel._record.joining import open_inbox
from costmodel._record.model_proxy import agent_process
from costmodel._record.model_proxy.agent_process import Ending, connected_to, left_running, run_agent, signals_queued
from costmodel._record.model_proxy.bookkeeping import AgentRun, EpisodeBook, GivenPrices
from costmodel._record.model_proxy.calls import read_prompt
from costmodel._record.model_proxy.certificates import Authority
from costmodel._record.model_proxy.exchanges import Exchange, SocketCalls
from costmodel._record.model_proxy.forwarding import FORWARD, Proxy
from costmodel._record.model_proxy.upstreams import LOOPBACK, Origin, Routes, read_routes
from costmodel._record.model_proxy.wires.formats import format_of
from costmodel._record.outputs import Warnings, claim, say
from costmodel._replay.settings import DEFAULT_MODEL
from costmodel._scenario.layers import Given, flatten, nest
from costmodel._scenario.model_inputs import ModelInputs, resolve_billing
from costmodel._show.words import counted
from costmodel._trace.run_file import RunWriter

_SETTINGS = ("model.name", "model.date", "model.prices", "model.cache.lifetime_s", "model.cache.min_tokens")
_LINGER_S = 2.0
"""How long the processes that outlive the agent are recorded for, after it and after their last call."""
_HOSTS_SHOWN = 8
_THINKING_S = 0.05
_SWITCH_S = 0.0002
"""How long the bookkeeper's thread may keep the proxy's waiting for the interpreter. Python's default is 5 ms."""


@dataclass(frozen=True)
class AgentOptions:
    command: Sequence[str]
    out: Path
    repeat: int
    prices: GivenPrices
    overwrite: bool
    close_apps: bool
    hosts: Sequence[str]
    base_urls: bool


def read_prices(model: str | None, changes: Mapping[str, object]) -> GivenPrices:
    layer = flatten(changes, "--set") | ({"model.name": Given(model)} if model else {})
    for key in layer:
        if not key.startswith(_SETTINGS):
            raise InputError(f"--set: {key} is not a setting of record --agent; {suggest(key, _SETTINGS)}")
    inputs = ModelInputs.parse(nest(layer, "--set").get("model", {}), "--set")
    rules = {f"model.cache.{key}": getattr(inputs.cache, key) for key in inputs.cache.model_fields_set}
    return GivenPrices(resolve_billing(inputs, "--model").rates, rules)


def record_agent(options: AgentOptions) -> tuple[int, Path | None]:
    """Gives the last exit code that was not 0, and the run file if there was anything to write."""
    routes = read_routes(options.hosts, options.base_urls)
    if not shutil.which(options.command[0]):
        raise InputError(f"{options.command[0]} is not a program that can be run; give the agent's command after --")
    # Loaded later, each would hold up a call that was under way.
    resolve_model(DEFAULT_MODEL)
    Image.preinit()
    with ExitStack() as stack:
        inbox = stack.enter_context(open_inbox())
        path, number = claim(options.out, options.overwrite)
        stack.callback(_remove_if_empty, path)
        writer = stack.enter_context(RunWriter(path, overwrite=True))
        run = AgentRun(writer, options.prices, inbox, Warnings())
        session = _Session(options, run, routes, stack)
        say(f"recording to {path}" + (f", because {options.out.name} exists" if number > 1 else ""))
        endings = [session.run_episode(1)]
        while len(endings) < options.repeat and run.calls and not endings[-1].interrupted:
            endings.append(session.run_episode(len(endings) + 1))
    failures = sum(bool(each.failure) for each in endings)
    made = f"{counted(run.calls, 'model call')} in {counted(len(endings), 'episode')}"
    made += f", of which {failures:,} failed" if failures else ""
    if not run.calls:
        say(f"warning: {session.why_no_call(endings[0])}")
    elif writer.broken or not run.started:
        say(f"warning: the agent made {made}, but {path} could not be written to the end, so it lacks some or all")
    else:
        say(f"recorded {made}; see where the time went with: costmodel profile {shlex.quote(str(path))}")
    code = next((each.code for each in reversed(endings) if each.code), 0)
    return code, path if run.started and path.exists() else None


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        if path.is_file() and not path.stat().st_size:
            path.unlink()


class _Session:
    """Keeps the proxy up on a thread of its own until `stack` closes, and passes what it sees to the bookkeeper's."""

    def __init__(self, options: AgentOptions, run: AgentRun, routes: Routes, stack: ExitStack) -> None:
        self._options, self._run, self._routes, self._since_s = options, run, routes, time.time()
        self._book: EpisodeBook | None = None
        self._reached: dict[Origin, bool] = {}
        """Each host that the agent asked the proxy for, and whether it was read."""
        self._connected: dict[tuple[str, int], None] = {}
        self._last_call_s = 0.0
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_S)
        self._signals = stack.enter_context(signals_queued())
        self._bookkeeper = stack.enter_context(ThreadPoolExecutor(1, "costmodel-bookkeeping"))
        self._prompt_reader = stack.enter_context(ThreadPoolExecutor(1, "costmodel-prompts"))
        self._listeners = {
            name: stack.enter_context(socket.create_server((LOOPBACK, 0), backlog=1024))
            for name in (FORWARD, *routes.redirected)
        }
        self._ports = {name: listener.getsockname()[1] for name, listener in self._listeners.items()}
        self._folder = tempfile.mkdtemp(prefix="costmodel-")
        stack.callback(self._leave)
        authority, ports = Authority(Path(self._folder)), self._ports
        self._variables = routes.variables(ports[FORWARD], ports) | (authority.variables() if routes.can_tunnel else {})
        self._variables |= {joining.VARIABLE: str(run.inbox.path), agent_process.MARK: self._folder}
        self._proxy = Proxy(routes, authority, self)
        portal = stack.enter_context(start_blocking_portal())
        stack.callback(portal.start_task_soon(self._proxy.serve, self._listeners).cancel)

    def reached(self, origin: Origin, read: bool) -> None:
        self._reached[origin] = read

    def sent(self, exchange: Exchange) -> None:
        """A prompt is read while its model thinks, as nothing waits on the proxy then, or else once it has answered."""
        asyncio.get_running_loop().call_later(_THINKING_S, self._read_prompt, exchange)

    def _read_prompt(self, exchange: Exchange) -> None:
        if self._book and exchange.method == "POST" and not exchange.prompt and (wire := format_of(exchange.path)):
            exchange.prompt = self._prompt_reader.submit(read_prompt, exchange, wire)

    def ended(self, exchange: Exchange) -> None:
        self._read_prompt(exchange)
        self._last_call_s = exchange.end_s
        self._note(lambda book: book.add(exchange))

    def on_socket(self, calls: SocketCalls, happened: str, piece: bytes = b"") -> None:
        at_s = self._last_call_s = time.perf_counter()
        self._note(lambda book: book.add_from_socket(calls, happened, piece, at_s))

    def problem(self, text: str, hides_calls: bool) -> None:
        self._note(lambda book: book.add_problem(text, hides_calls))

    def _note(self, work: Callable[[EpisodeBook], None]) -> None:
        if book := self._book:
            self._bookkeeper.submit(work, book)

    def run_episode(self, number: int) -> Ending:
        with ExitStack() as stack:
            environment = stack.enter_context(family()).env if self._options.close_apps else dict(os.environ)
            self._book = book = EpisodeBook(self._run, number)
            ending = run_agent(self._options.command, environment | self._variables, self._signals, self._watch)
            if not (self._options.close_apps or ending.interrupted):
                ending = self._linger(ending)
        time.sleep(0.05)  # for the calls that it left under way to be seen as cancelled
        if self._proxy.under_way():
            self.problem("a process that the agent left running was in a model call, which is not recorded", True)
        if ending.interrupted and self._options.repeat > 1:
            self.problem(f"episode {number} was interrupted, so it may be shorter than the others", False)
        self._book = None
        self._bookkeeper.submit(book.end, ending.end_s, ending.failure).result()
        return ending

    def _watch(self, pid: int) -> None:
        """Until a call is seen, notes where the agent goes by itself, in case it never makes one through us."""
        if not (self._last_call_s or self._proxy.under_way()):
            self._connected |= dict.fromkeys(connected_to(pid))

    def _linger(self, ending: Ending) -> Ending:
        """A launcher may exit while the agent that it started works on."""
        while left_running(self._folder, self._since_s):
            quiet_s = time.perf_counter() - max(ending.end_s, self._last_call_s)
            if quiet_s > _LINGER_S and not self._proxy.under_way():
                break
            with suppress(queue.Empty):
                self._signals.get(timeout=0.1)
                return ending._replace(interrupted=True)
        return ending

    def _leave(self) -> None:
        """The processes that are left still have the proxy's address, and the files of roots."""
        if names := left_running(self._folder, self._since_s):
            left = f"the agent left {', '.join(sorted(set(names)))} running, and nothing more is recorded"
            if os.name == "posix":
                agent_process.hand_over(self._routes, self._listeners, self._folder, self._since_s)
                say(f"warning: {left}. A relay passes the connections on for as long as they are needed")
                return
            say(f"warning: {left}. The proxy has closed, so start again whatever needs the network")
        shutil.rmtree(self._folder, ignore_errors=True)

    def why_no_call(self, ending: Ending) -> str:
        own = [(LOOPBACK, port) for port in self._ports.values()]
        direct = [Origin(host, port, port == 443) for host, port in self._connected if (host, port) not in own]
        refused = self._proxy.refused()
        read = [origin for origin, was_read in self._reached.items() if was_read and origin not in refused]
        unread = [origin for origin in self._reached if origin not in (*read, *refused)]
        unread += [origin for origin in direct if not origin.tls and origin not in unread]
        secure = [origin for origin in direct if origin.tls]
        if ending.code and not (self._reached or direct):
            return (
                f"{ending.failure or 'the agent was interrupted'} before it made a model call, so nothing was recorded"
            )
        said = [
            "the agent made no model call through the proxy",
            *([ending.failure.capitalize()] if ending.failure else []),
        ]
        if read:
            said.append(f"It reached {_listed(read)} with no request of a known format")
        if refused:
            said.append(
                f"It did not take the proxy's certificate for {_listed(refused)}: have it trust the file in "
                "SSL_CERT_FILE, or give --base-urls"
            )
        if unread:
            said.append(f"It reached {_listed(unread)}, unread. Name the one that serves its model: --host {unread[0]}")
        if not self._routes.can_tunnel:
            said.append("Your own proxy speaks SOCKS, which costmodel cannot stand in front of: give its HTTP address")
        elif secure or not (read or refused or unread):
            said.append(
                (f"It went straight to {_listed(secure)}" if secure else "It was not seen to reach any host")
                + ". Node 20 ignores HTTPS_PROXY, so use a later one; for any other client that does, give "
                "--base-urls. For a model at an http:// address, give that to --host. An agent in a container cannot "
                "reach the proxy"
            )
        return ". ".join(said)


def _listed(origins: Sequence[Origin]) -> str:
    more = f" and {len(origins) - _HOSTS_SHOWN:,} more" if len(origins) > _HOSTS_SHOWN else ""
    return ", ".join(map(str, origins[:_HOSTS_SHOWN])) + more
