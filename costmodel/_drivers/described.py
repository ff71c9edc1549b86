"""Driving an app through the calls that a driver file describes, whichever transport carries them."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import anyio
from PIL import Image

from costmodel._drivers import mcp_results as results
from costmodel._drivers.actions.elements import Element
from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.base import Aimed, Expired, Observation, Reply, RunningApp
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.mcp_results import AnyResult, ResultPart, ToolResult
from costmodel._drivers.program import Program
from costmodel._drivers.schema import Call, DriverFile
from costmodel._drivers.templates import fill
from costmodel._inputs.errors import DriverError, Refused

_SETUP_S = 20


def action_values(aimed: Aimed, file: DriverFile) -> dict[str, object]:
    values = aimed.action.values(aimed.refs)
    return {**aimed.captured, "text": "", "with_state": aimed.with_state, **values, **file.own_keys(values)}


def _written(path: Path | None) -> int | None:
    return path.stat().st_mtime_ns if path and path.is_file() else None


class DescribedDriver(ABC):
    def __init__(self, spec: DriverSpec, program: Program, timeout_s: float) -> None:
        self.spec, self.program, self.timeout_s = spec, program, timeout_s
        self.version: str | None = None
        self.tool_definition_bytes: int | None = None
        self._episodes = 0

    @abstractmethod
    async def call(self, call: Call, values: Mapping[str, object]) -> AnyResult: ...

    def hung(self, when: str) -> DriverError:
        return self.program.fault(f"the driver hung {when}: no answer within {self.timeout_s:g} s (driver.timeout_s)")

    @asynccontextmanager
    async def open(self, app: RunningApp) -> AsyncIterator["DescribedSession"]:
        self._episodes += 1
        given = {"pid": app.pid, "url": app.url, "app": app.name, "episode": self._episodes}
        session = DescribedSession(self, self.program.values | given | self.spec.values)
        for call in self.spec.file.setup:
            await session.set_up(call)
        if app.script:
            await session.run_in_new_pages(app.script)
        if app.url:
            await session.act(Aimed(Navigate(value=app.url)))
        yield session
        for closing in self.spec.file.teardown:
            # The last action may have closed what this would.
            with suppress(Refused):
                await session.call(closing)


class DescribedSession:
    change_times_s: tuple[float, ...] = ()

    def __init__(self, driver: DescribedDriver, values: dict[str, object]) -> None:
        self._driver, self._file, self._values = driver, driver.spec.file, values
        self._latest, self._first_page = Observation(""), ""
        self._ask_page = self.evaluate if self._file.opens == "url" and self._file.calls.evaluate else None
        self.screenshots_void_references = fill(self._file.screenshots_void_references, values) is True

    async def call(self, call: Call | None, values: Mapping[str, object] = {}) -> AnyResult:
        assert call, "a replay checks beforehand that the driver has each call that it needs"
        values = {**self._values, **self._latest.captured, **values}
        folder = self._driver.program.folder
        path = folder / str(fill(call.image_file, values)) if call.image_file else None
        before = _written(path)
        result = await self._driver.call(call, values)
        self._driver.program.check_daemon()
        if call.image_link and (link := call.image_link.find(results.content_of(result))):
            path = folder / str(link)
        # An earlier call's picture must not pass for this one's.
        if not path or _written(path) in (None, before):
            return result
        image = ResultPart("image", data=base64.b64encode(path.read_bytes()).decode())
        return ToolResult(
            [ResultPart("text", results.text_of(result)), image], result.structured_content, result.is_error
        )

    async def set_up(self, call: Call) -> None:
        """Tries again while a program may still be opening its window, or a daemon its socket."""
        patient = self._values["pid"] is not None or self._file.daemon
        deadline_s = anyio.current_time() + (_SETUP_S if patient else 0)
        while True:
            try:
                result = await self._read(call)
                found = results.captured(call.capture, results.content_of(result))
                if missing := call.capture.keys() - found.keys():
                    raise Refused(f"its answer has nothing for capture.{min(missing)}: {results.text_of(result)[:300]}")
            except Refused as refusal:
                if anyio.current_time() >= deadline_s:
                    raise Refused(f"setup failed in {call.tool}: {refusal}") from None
                await anyio.sleep(0.1)
            else:
                self._values |= found
                self._first_page = str(self._values.get("page"))
                return

    async def _read(self, call: Call | None) -> AnyResult:
        result = await self.call(call)
        results.check_read(result, self._file)
        return result

    async def _state(self, call: Call | None) -> tuple[Observation, bool]:
        """Also gives whether it has a screenshot."""
        result = await self._read(call)
        state = results.observation_of(result, self._file)

        def read_elements() -> list[Element]:
            if self._file.snapshot.elements and not state.elements and results.content_of(result).data is None:
                cause = f"the driver printed junk where snapshot.elements needs JSON\nIt printed: {state.text[:200]!r}"
                raise self._driver.program.fault(cause)
            return state.elements

        self._latest = replace(
            state, read_elements=read_elements, read_images=lambda: self._images(result), ask_page=self._ask_page
        )
        return self._latest, results.has_image(result)

    def _images(self, result: AnyResult) -> list[bytes]:
        try:
            images = results.images_of(result)
            for image in images:
                Image.open(io.BytesIO(image)).verify()
        except (ValueError, OSError, SyntaxError):
            raise self._driver.program.fault("the driver returned junk for an image") from None
        return images

    async def act(self, aimed: Aimed) -> Reply:
        file, program = self._file, self._driver.program
        call, values = file.calls.of(aimed.action.verb), action_values(aimed, file)
        if file.snapshot.tab_pattern and isinstance(index := values.get("index"), int):
            self._values["page"] = await self._tab(index)
        result = await self.call(call, values)

        def read_fresh() -> Observation | None:
            fresh = results.state_of(result, file, [program.folder, program.family.scratch])
            if fresh:
                self._latest = fresh = replace(fresh, read_images=lambda: self._images(result), ask_page=self._ask_page)
            return fresh

        try:
            results.check_refusal(result, file)
        except Expired as refusal:
            refusal.fresh = read_fresh()
            raise
        if call and call.capture:
            self._values |= results.captured(call.capture, results.content_of(result))
        return Reply(
            results.text_of(result),
            read_images=lambda: self._images(result),
            structured=result.structured_content,
            read_fresh=read_fresh,
            read_own_wait=lambda: results.own_wait_of(result, file),
        )

    async def _tab(self, index: int) -> str:
        """The browser may hold tabs from before the episode's first, which do not count."""
        ids = self._file.snapshot.tab_ids(results.content_of(await self._read(self._file.calls.tabs)))
        own = ids[ids.index(self._first_page) :] if self._first_page in ids else ids
        if index >= len(own):
            raise Refused(f"there is no tab {index + 1}")
        return own[index]

    async def observe(self, fresh: Observation | None = None) -> Observation:
        wanted = self._file.options.get("screenshots") is True and self._file.calls.screenshot
        if fresh:
            state, pictured = fresh, bool(wanted and fresh.read_images())
        else:
            state, pictured = await self._state(self._file.calls.observe)
        if pictured or not wanted or self.screenshots_void_references:
            return state
        picture = await self._read(self._file.calls.screenshot)
        text = "\n".join(filter(None, [state.text, results.text_of(picture)]))
        return replace(state, text=text, read_images=lambda: self._images(picture))

    async def tree(self) -> Observation:
        return (await self._state(self._file.calls.tree or self._file.calls.observe))[0]

    async def screenshot(self) -> bytes:
        images = self._images(await self._read(self._file.calls.screenshot))
        if not images:
            raise Refused("it returned no screenshot")
        return images[0]

    async def evaluate(self, function: str) -> str | None:
        return results.script_answer(await self.call(self._file.calls.evaluate, {"function": function}), self._file)

    async def run_in_new_pages(self, function: str) -> None:
        if call := self._file.calls.init_script:
            with suppress(Refused):
                await self.call(call, {"function": function})

    async def windows(self) -> frozenset[str]:
        return results.windows_of(await self._read(self._file.calls.windows), self._file)
