"""A small browser agent. It sleeps for a second after each click or, with --settle, waits for the click's work."""

import json
import os
import shutil
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

from playwright.sync_api import Page, sync_playwright

PAGE = Path(__file__).resolve().parents[1] / "scenarios/tasks/orders.html"
BUTTON = {"type": "object", "properties": {"button": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "click", "parameters": BUTTON}}]


def click(page: Page, button: str) -> str:
    if "--settle" in sys.argv:
        from costmodel import api

        with api.settled(page):
            page.get_by_role("button", name=button).click()
    else:
        page.get_by_role("button", name=button).click()
        time.sleep(1)
    return page.locator("body").aria_snapshot()


def ask(messages: list[dict]) -> dict:
    body = json.dumps({"model": "gpt-5.4", "messages": messages, "tools": TOOLS}).encode()
    request = Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body, {"Content-Type": "application/json"})
    with urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def main() -> int:
    program = os.environ.get("COSTMODEL_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, channel=None if program else "chrome").new_page()
        page.goto(PAGE.as_uri())
        messages = [{"role": "user", "content": "Search for the orders and export them, twice. Then open Archive."}]
        while calls := (answer := ask(messages)).get("tool_calls"):
            seen = click(page, **json.loads(calls[0]["function"]["arguments"]))
            messages += [answer, {"role": "tool", "tool_call_id": calls[0]["id"], "content": seen}]
    return 0 if answer["content"] == "done" else 1


if __name__ == "__main__":
    sys.exit(main())
