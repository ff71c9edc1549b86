"""Any MCP server as a driver, through the official SDK over stdio."""

import logging
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, Tool
from pydantic import ValidationError

from costmodel._drivers.base import Action, Observation, Refused, RunningApp
from costmodel._drivers.driver_file import NO_TELEMETRY, Call, DriverSpec
from costmodel._drivers.keys import split_chord
from costmodel._drivers.mcp_results import check_refusal, images_of, observation_of, text_of, windows_of
from costmodel._drivers.processes import Family
from costmodel._errors import DriverError, suggest
from costmodel._input.model import plain_key

_LOG = "driver.log"
_START_S = 30

# The SDK logs a traceback for each line of junk that a server prints. The error that follows says enough.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def find_program(spec: DriverSpec) -> str:
    """An extra installs its program beside our Python, which need not be on the PATH."""
    program = str(Path(spec.file.command[0]).expanduser())
    if spec.folder and Path(program).name != spec.file.command[0]:
        program = str(spec.folder / program)
    found = shutil.which(program, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not found:
        remedy = f"; install it with: {spec.file.install}" if spec.file.install and not spec.folder else ""
        raise DriverError(f"the driver {spec.name} cannot start: there is no program {program}{remedy}")
    return found


@asynccontextmanager
async def launch(spec: DriverSpec, family: Family, timeout_s: float) -> AsyncIterator["McpDriver"]:
    server = StdioServerParameters(
        command=find_program(spec),
        args=list(spec.file.command[1:]),
        env=family.env | NO_TELEMETRY | spec.file.env,
        cwd=spec.folder or family.scratch,
    )
    driver = McpDriver(spec, family, timeout_s)
    with (family.scratch / _LOG).open("a") as log, anyio.CancelScope() as starting:
        starting.deadline = anyio.current_time() + max(timeout_s, _START_S)
        async with AsyncExitStack() as stack:
            with driver.failures("as it started"):
                # Checking results against their schemas is the client's time, and would pass for the driver's.
                client = Client(stdio_client(server, errlog=log), validate_tool_results=False)
                await driver.connect(await stack.enter_async_context(client))
            starting.deadline = float("inf")
            yield driver
    if starting.cancelled_caught:
        raise DriverError(f"the driver did not start within {max(timeout_s, _START_S):g} s{family.log_tail(_LOG)}")


class McpDriver:
    _client: Client

    def __init__(self, spec: DriverSpec, family: Family, timeout_s: float) -> None:
        self.file = spec.file
        self.version: str | None = None
        self.tool_definition_bytes: int | None = None
        self._family, self._timeout_s = family, timeout_s

    async def connect(self, client: Client) -> None:
        self._client = client
        self.version = client.server_info.version if client.server_info else None
        page = await client.list_tools()
        tools: list[Tool] = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        dumps = (tool.model_dump_json(by_alias=True, exclude_none=True) for tool in tools)
        self.tool_definition_bytes = sum(len(dump.encode()) for dump in dumps)
        names = [tool.name for tool in tools]
        for name, call in self.file.calls:
            if call and call.tool not in names and name in ("observe", "click"):
                raise DriverError(f"the driver has no tool {call.tool}, for calls.{name}; {suggest(call.tool, names)}")

    @contextmanager
    def failures(self, when: str) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            cause = f"the driver hung {when}: no answer within {self._timeout_s:g} s (driver.timeout_s)"
        except ValidationError:
            cause = f"the driver's answer {when} was not valid MCP"
        except (
            MCPError,
            OSError,
            ExceptionGroup,
            anyio.BrokenResourceError,
            anyio.ClosedResourceError,
        ) as error:
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise Refused(error.message) from None
            cause = f"the driver died {when}" + (f" ({error.strerror})" if isinstance(error, OSError) else "")
        else:
            return
        raise DriverError(cause + self._family.log_tail(_LOG)) from None

    async def call(self, call: Call, values: dict[str, Any]) -> CallToolResult:
        with self.failures(f"in {call.tool}"), anyio.fail_after(self._timeout_s):
            return await self._client.call_tool(call.tool, call.arguments(values))

    @asynccontextmanager
    async def open(self, app: RunningApp) -> AsyncIterator["McpSession"]:
        session = McpSession(self, app)
        if app.url:
            await session.act(Action("navigate", text=app.url))
        yield session


class McpSession:
    change_times_s: tuple[float, ...] = ()

    def __init__(self, driver: McpDriver, app: RunningApp) -> None:
        self._driver, self._file = driver, driver.file
        self._values = {**driver.file.options, "pid": app.pid, "url": app.url}

    async def _call(self, call: Call | None, **values: Any) -> CallToolResult:
        assert call, "a replay checks beforehand that the driver has each call that it needs"
        return await self._driver.call(call, self._values | values)

    async def _read(self, call: Call | None) -> CallToolResult:
        """A read is refused only by an error: the refusal patterns could match the screen's own text."""
        result = await self._call(call)
        if result.is_error:
            raise Refused(text_of(result))
        return result

    async def act(self, action: Action) -> Observation:
        values: dict[str, Any] = {"ref": action.ref, "text": action.text}
        if action.verb == "navigate":
            values["url"] = action.text
        elif action.verb == "key":
            names = {plain_key(ours): own for ours, own in self._file.keys.items()}
            *modifiers, key = (names.get(plain_key(part), part) for part in split_chord(action.text))
            values |= {"key": key, "modifiers": modifiers}
        result = await self._call(getattr(self._file.calls, action.verb), **values)
        check_refusal(result, self._file)
        return Observation(text_of(result), read_images=lambda: images_of(result))

    async def observe(self) -> Observation:
        return observation_of(await self._read(self._file.calls.observe), self._file)

    async def tree(self) -> Observation:
        return observation_of(await self._read(self._file.calls.tree or self._file.calls.observe), self._file)

    async def screenshot(self) -> bytes:
        images = images_of(await self._read(self._file.calls.screenshot))
        if not images:
            raise Refused("it returned no screenshot")
        return images[0]

    async def windows(self) -> frozenset[str]:
        return windows_of(await self._read(self._file.calls.windows), self._file)
