"""Any MCP server as a driver, through the official SDK over stdio."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, Tool
from pydantic import ValidationError

from costmodel._drivers.base import Refused
from costmodel._drivers.described import DescribedDriver
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family
from costmodel._drivers.program import LOG, prepare
from costmodel._drivers.schema import Call
from costmodel._errors import DriverError, suggest

_START_S = 30

# The SDK logs a traceback for each line of junk that a server prints. The error that follows says enough.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def launch(spec: DriverSpec, family: Family, timeout_s: float) -> AsyncIterator["McpDriver"]:
    program = prepare(spec, family)
    command, *args = program.command
    server = StdioServerParameters(command=command, args=args, env=program.env, cwd=program.folder)
    driver = McpDriver(spec, program, timeout_s)
    with (family.scratch / LOG).open("a") as log, anyio.CancelScope() as starting:
        starting.deadline = anyio.current_time() + max(timeout_s, _START_S)
        async with AsyncExitStack() as stack:
            with driver.failures("as it started"):
                # Checking results against their schemas is the client's time, and would pass for the driver's.
                client = Client(stdio_client(server, errlog=log), validate_tool_results=False)
                await driver.connect(await stack.enter_async_context(client))
            starting.deadline = float("inf")
            yield driver
    if starting.cancelled_caught:
        raise program.fault(f"the driver did not start within {max(timeout_s, _START_S):g} s")


class McpDriver(DescribedDriver):
    _client: Client
    tools: list[Tool]

    async def connect(self, client: Client) -> None:
        self._client = client
        self.version = client.server_info.version if client.server_info else None
        page = await client.list_tools()
        self.tools = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            self.tools += page.tools
        dumps = (tool.model_dump_json(by_alias=True, exclude_none=True) for tool in self.tools)
        self.tool_definition_bytes = sum(len(dump.encode()) for dump in dumps)
        parameters = {tool.name: set(tool.input_schema.get("properties") or ()) for tool in self.tools}
        self.spec = replace(self.spec, parameters=parameters)
        for key, call in self.spec.file.every_call.items():
            if call.tool not in parameters and key.startswith(("calls.observe", "calls.click", "setup")):
                raise DriverError(f"the driver has no tool {call.tool}, for {key}; {suggest(call.tool, parameters)}")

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
            reason = f" ({error.strerror})" if isinstance(error, OSError) else ""
            raise self.program.fault(f"the driver died {when}{reason}") from None

    async def call(self, call: Call, values: Mapping[str, Any]) -> CallToolResult:
        with self.failures(f"in {call.tool}"), anyio.fail_after(self.timeout_s):
            return await self._client.call_tool(call.tool, call.arguments(values))
