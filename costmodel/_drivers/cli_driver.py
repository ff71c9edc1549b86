"""Any command-line program as a driver. Each call is a process of its own, started without a shell."""

import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import anyio

from costmodel._drivers.described import DescribedDriver
from costmodel._drivers.driver_file import TASK_TEXT, DriverSpec
from costmodel._drivers.mcp_results import ResultPart, ToolResult, text_of
from costmodel._drivers.processes import Family
from costmodel._drivers.program import LOG, ending, prepare
from costmodel._drivers.schema import Call
from costmodel._drivers.selectors import Content
from costmodel._drivers.templates import OMITTED, as_text, fill, names_in, words
from costmodel._inputs.errors import DriverError, Refused


def argv_of(call: Call, values: Mapping[str, object]) -> list[str]:
    """Raises `Refused` for text that the program would not receive as text."""
    argv: list[str] = []
    for template, word in words(call.argv, values):
        if "\0" in word:
            raise Refused("a command line cannot carry a NUL character")
        leads = isinstance(template, str) and not template.startswith("-") and names_in(template) & {*TASK_TEXT}
        if leads and word.startswith("-") and word != "-" and "--" not in argv:
            raise Refused(
                f"{call.tool} would take text that starts with a dash for an option; "
                f"in the driver file, write --NAME={template}, or put -- before it"
            )
        argv.append(word)
    return argv


@asynccontextmanager
async def launch(spec: DriverSpec, family: Family, timeout_s: float) -> AsyncIterator["CliDriver"]:
    driver = CliDriver(spec, prepare(spec, family), timeout_s)
    if driver.program.command[0].lower().endswith((".bat", ".cmd")):
        raise DriverError(f"Windows runs {driver.program.command[0]} in a shell; name the program that it starts")
    if spec.file.version_argv:
        call = Call.model_construct(tool="version_argv", argv=spec.file.version_argv)
        printed = await driver.call(call, driver.program.values | spec.values)
        version = re.search(r"\d+(\.\d+)+[\w.+-]*", text_of(printed))
        driver.version = version[0] if version and not printed.is_error else None
    yield driver


class CliDriver(DescribedDriver):
    async def call(self, call: Call, values: Mapping[str, object]) -> ToolResult:
        """A failure is a refusal only if the driver file says so. Otherwise it could be a crash."""
        given = b"" if (filled := fill(call.stdin, values)) is OMITTED else as_text(filled).encode(errors="replace")
        code, output, errors = await self._run(call.tool, [*self.program.command, *argv_of(call, values)], given)
        if code == 0:
            return ToolResult([ResultPart("text", output)])
        known = [refusal for _, refusal in self.spec.file.refusals if refusal]
        for text in (output, errors) if code > 0 else ():
            if any(refusal.matches(Content(text), True) for refusal in known):
                return ToolResult([ResultPart("text", text)], is_error=True)
        printed = f"\nIt printed: {output.strip()[-300:]}" if output.strip() else ""
        raise self.program.fault(f"the driver died in {call.tool} ({ending(code)}){printed}")

    async def _run(self, tool: str, command: list[str], given: bytes) -> tuple[int, str, str]:
        """The output goes to files: a pipe would stay open for as long as any helper that the call leaves running."""
        program = self.program
        with (
            tempfile.TemporaryFile(dir=program.family.scratch) as stdin,
            tempfile.TemporaryFile(dir=program.family.scratch) as output,
            (program.family.scratch / LOG).open("a+b") as log,
        ):
            stdin.write(given)
            stdin.seek(0)
            logged = log.tell()
            try:
                with anyio.fail_after(self.timeout_s):
                    async with await anyio.open_process(
                        command,
                        stdin=stdin,
                        stdout=output,
                        stderr=log,
                        cwd=program.folder,
                        env=program.env,
                        start_new_session=True,
                    ) as process:
                        code = await process.wait()
            except TimeoutError:
                raise self.hung(f"in {tool}") from None
            except OSError as error:
                raise program.fault(f"the driver could not start for {tool} ({error.strerror})") from None
            output.seek(0)
            log.seek(logged)
            return code, output.read().decode(errors="replace"), log.read().decode(errors="replace")
