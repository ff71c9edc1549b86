"""Run by browser-use's own Python: it clicks the page's button inside `settled`, and prints what it then sees."""

import asyncio
import sys

from browser_use import BrowserSession
from browser_use.browser.events import ClickElementEvent

from costmodel._settle import settled


async def main(address, url):
    session = BrowserSession(cdp_url=address)
    await session.start()
    async with settled(cdp=session.cdp_url):
        await session.navigate_to(url)
    state = await session.get_browser_state_summary(include_screenshot=False)
    (button,) = (node for node in state.dom_state.selector_map.values() if node.attributes.get("id") == "go")
    async with settled(cdp=session.cdp_url) as wait:
        await session.event_bus.dispatch(ClickElementEvent(node=button))
    print(wait.outcome, await session.get_state_as_text())
    await session.stop()


asyncio.run(main(*sys.argv[1:]))
