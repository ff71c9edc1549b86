"""Running the agent as a shell would, and looking after the processes that it leaves behind.

Run as a program, this is the relay that goes on passing their connections after the recording has ended.
"""

import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

import anyio
import msgspec
import psutil

from costmodel._inputs.errors import DriverError
from costmodel._record.model_proxy.exchanges import Exchange, SocketCalls
from costmodel._record.model_proxy.forwarding import Proxy
from costmodel._record.model_proxy.upstreams import Origin, Routes

MARK = "COSTMODEL_RECORDING"
"""Holds the recording's scratch folder, in the environment of the agent and of all that it starts."""
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
_USUAL_ENDS = [each for each in _SIGNALS if each.name in ("SIGINT", "SIGHUP")]
"""Ctrl-C, and closing the terminal."""
_WINDOWS_CTRL_C = 0xC000013A
_TICK_S, _RELAY_TICK_S = 0.05, 1.0


class Ending(NamedTuple):
    code: int
    """As a shell gives it."""
    failure: str | None
    interrupted: bool
    """The user stopped it, or tried to."""
    end_s: float


def _ending(code: int, signalled: bool, end_s: float) -> Ending:
    shown = 128 - code if code < 0 else code
    if shown - 128 in _USUAL_ENDS or code == _WINDOWS_CTRL_C:
        return Ending(shown, None, True, end_s)
    failure = f"the agent was ended by signal {-code}" if code < 0 else f"the agent exited with code {code}"
    return Ending(shown, failure if code else None, signalled, end_s)


class _Witness:
    """Tells a signal to our whole process group, which the agent got too, from one to us alone.

    Nothing in a signal says which it was, so an idle process stands in the group, and dies of the first kind.
    """

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        pipes = subprocess.PIPE
        self._process = subprocess.Popen("while read line; do echo; done", 0, shell=True, stdin=pipes, stdout=pipes)

    def got_it(self) -> bool:
        assert self._process.stdin and self._process.stdout
        time.sleep(0.02)  # `timeout` signals its child, and then the group
        with suppress(OSError):
            self._process.stdin.write(b"\n")
            if self._process.stdout.read(1):
                return False
        self.close()
        self._start()
        return True

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


@contextmanager
def signals_queued() -> Iterator["queue.SimpleQueue[int | None]"]:
    """Until it ends, the signals that would stop us are only noted. One that is ignored stays so, for the agent too."""
    signals: queue.SimpleQueue[int | None] = queue.SimpleQueue()
    with ExitStack() as stack:
        for each in _SIGNALS if threading.current_thread() is threading.main_thread() else []:
            if signal.getsignal(each) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, each, signal.signal(each, lambda number, _: signals.put(number)))
        yield signals


def run_agent(
    command: Sequence[str],
    environment: Mapping[str, str],
    signals: "queue.SimpleQueue[int | None]",
    watch: Callable[[int], None],
) -> Ending:
    """The agent has our terminal and our open files, and gets each signal once. `watch` is given its id at times."""
    with ExitStack() as stack:
        # On Windows, Ctrl-C goes to every process of the console.
        witness = stack.enter_context(closing(_Witness())) if os.name == "posix" else None
        try:
            program = shutil.which(command[0]) or command[0]
            agent = subprocess.Popen([program, *command[1:]], env=environment, close_fds=False)
        except OSError as error:
            raise DriverError(f"{command[0]} could not be started: {error.strerror}") from None
        start_s, ends_s, signalled = time.perf_counter(), list[float](), False

        def wait() -> None:
            agent.wait()
            ends_s.append(time.perf_counter())
            signals.put(None)

        threading.Thread(target=wait, daemon=True).start()
        while True:
            try:
                number = signals.get(timeout=min(1, max(_TICK_S, (time.perf_counter() - start_s) / 20)))
            except queue.Empty:
                watch(agent.pid)
                continue
            if number is None:
                return _ending(agent.returncode, signalled or not signals.empty(), ends_s[0])
            signalled = True
            if witness and not witness.got_it():
                agent.send_signal(number)


def connected_to(pid: int) -> set[tuple[str, int]]:
    """The addresses to which a process, or one that it started, has a connection."""
    found = set()
    with suppress(psutil.Error, OSError):
        for process in [agent := psutil.Process(pid), *agent.children(recursive=True)]:
            with suppress(psutil.Error, OSError):
                connections = process.net_connections("tcp")
                served = {each.laddr[1] for each in connections if each.status == psutil.CONN_LISTEN and each.laddr}
                found |= {
                    (c.raddr[0], c.raddr[1]) for c in connections if c.raddr and c.laddr and c.laddr[1] not in served
                }
    return found


def left_running(folder: str, since_s: float) -> list[str]:
    """The names of the processes that still have this recording's environment. It began at `since_s`, as a date."""
    names = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.create_time() > since_s - 2 and process.environ().get(MARK) == folder:
                names.append(process.name())
    return names


class _Handover(msgspec.Struct):
    routes: Routes
    listeners: dict[str, int]
    folder: str
    since_s: float


def hand_over(routes: Routes, listeners: Mapping[str, socket.socket], folder: str, since_s: float) -> None:
    """Starts a relay on the proxy's ports. It reads nothing, and ends with the last process that may need it."""
    descriptors = {name: listener.fileno() for name, listener in listeners.items()}
    relay = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=list(descriptors.values()),
        start_new_session=True,
    )
    assert relay.stdin
    with relay.stdin:
        relay.stdin.write(msgspec.json.encode(_Handover(routes, descriptors, folder, since_s)))
    threading.Thread(target=relay.wait, daemon=True).start()


class _Unobserved:
    def reached(self, origin: Origin, read: bool) -> None: ...
    def sent(self, exchange: Exchange) -> None: ...
    def ended(self, exchange: Exchange) -> None: ...
    def on_socket(self, calls: SocketCalls, happened: str, piece: bytes = b"") -> None: ...
    def problem(self, text: str, hides_calls: bool) -> None: ...


async def _relay(given: _Handover) -> None:
    listeners = {name: socket.socket(fileno=descriptor) for name, descriptor in given.listeners.items()}
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(Proxy(given.routes, None, _Unobserved()).serve, listeners)
        while await anyio.to_thread.run_sync(left_running, given.folder, given.since_s):
            await anyio.sleep(_RELAY_TICK_S)
        tasks.cancel_scope.cancel()
    shutil.rmtree(given.folder, ignore_errors=True)


if __name__ == "__main__":
    anyio.run(_relay, msgspec.json.decode(sys.stdin.buffer.read(), type=_Handover))
