"""Any MCP server as a driver, through the official SDK over stdio."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, Tool
from pydantic import ValidationError

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.described import DescribedDriver
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family
from costmodel._drivers.program import LOG, Program, prepare
from costmodel._drivers.schema import Call
from costmodel._drivers.sent import definition_bytes
from costmodel._inputs.errors import DriverError, Refused, suggest

_START_S = 30

# The SDK logs a traceback for each line of junk that a server prints. The error that follows says enough.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def launch(spec: DriverSpec, family: Family, timeout_s: float) -> AsyncIterator["McpDriver"]:
    program = prepare(spec, family)
    command, *args = program.command
    server = StdioServerParameters(command=command, args=args, env=program.env, cwd=program.folder)
    driver = McpDriver(spec, program, timeout_s)
    with (family.scratch / LOG).open("a") as log, driver.waiting as starting:
        starting.deadline = anyio.current_time() + max(timeout_s, _START_S)
        async with AsyncExitStack() as stack:
            # Checking results against their schemas is the client's time, and would pass for the driver's.
            client = Client(
                stdio_client(server, errlog=log), validate_tool_results=False, message_handler=driver.note_junk
            )
            try:
                with driver.failures("as it started"):
                    await driver.connect(await stack.enter_async_context(client))
            except Refused as refusal:
                raise program.fault(f"the driver would not list its tools: {refusal}") from None
            driver.check_junk("as it started")
            starting.deadline, driver.waiting = float("inf"), anyio.CancelScope()
            yield driver
    if starting.cancelled_caught:
        driver.check_junk("as it started")
        raise program.fault(f"the driver did not start within {max(timeout_s, _START_S):g} s")


class McpDriver(DescribedDriver):
    _client: Client
    tools: list[Tool]

    def __init__(self, spec: DriverSpec, program: Program, timeout_s: float) -> None:
        super().__init__(spec, program, timeout_s)
        self.waiting = anyio.CancelScope()
        """Around whatever awaits the server, so that junk ends the wait at once."""
        self._junk: str | None = None
        self._missing: dict[str, str] = {}
        """The tools of the actions that it lacks, which matter only to a task that takes them."""

    async def note_junk(self, message: object) -> None:
        """The SDK passes over a line that is not MCP, which may be all that is left of an answer."""
        if isinstance(message, ValidationError) and (line := str(message.errors()[0]["input"]).strip()):
            self._junk = self._junk or line[:200]
            self.waiting.cancel()

    def check_junk(self, when: str) -> None:
        if self._junk:
            raise self.program.fault(
                f"the driver printed junk {when}, where only MCP may go\nIt printed: {self._junk!r}"
            )

    async def connect(self, client: Client) -> None:
        self._client = client
        self.version = client.server_info.version if client.server_info else None
        page = await client.list_tools()
        self.tools = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            self.tools += page.tools
        self.tool_definition_bytes = sum(definition_bytes(tool.model_dump(by_alias=True)) for tool in self.tools)
        parameters = {tool.name: set(tool.input_schema.get("properties") or ()) for tool in self.tools}
        self.spec = replace(self.spec, parameters=parameters)
        for key, call in self.spec.file.every_call.items():
            if call.tool not in parameters:
                message = f"the driver has no tool {call.tool}, for {key}; {suggest(call.tool, parameters)}"
                if key.startswith(("calls.observe", "calls.click", "setup")):
                    raise DriverError(message)
                if key.removeprefix("calls.") in ACTIONS:
                    self._missing[call.tool] = message

    @contextmanager
    def failures(self, when: str) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise self.hung(when) from None
        except ValidationError:
            raise self.program.fault(f"the driver's answer {when} was not valid MCP") from None
        except (MCPError, OSError, ExceptionGroup, anyio.BrokenResourceError, anyio.ClosedResourceError) as error:
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise Refused(error.message) from None
            self.check_junk(when)
            reason = f" ({error.strerror})" if isinstance(error, OSError) else ""
            raise self.program.fault(f"the driver died {when}{reason}") from None

    async def call(self, call: Call, values: Mapping[str, object]) -> CallToolResult:
        self.check_junk(f"before {call.tool}")
        if call.tool in self._missing:
            raise DriverError(self._missing[call.tool])
        with self.failures(f"in {call.tool}"), anyio.fail_after(self.timeout_s), anyio.CancelScope() as self.waiting:
            result = await self._client.call_tool(call.tool, call.arguments(values))
        self.check_junk(f"in {call.tool}")
        return result
