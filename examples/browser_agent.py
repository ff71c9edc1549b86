"""A small browser agent on OpenAI's SDK and Playwright. It knows nothing of costmodel.

The model reads each page and writes a note on it. It is too small to do a task, so the script chooses each click.
"""

import argparse
import os
import random
import shutil
import sys
import time

from openai import OpenAI
from playwright.sync_api import Page, sync_playwright

INSTRUCTIONS = "You are reviewing a web app. For each page, say in one sentence what it shows."
LOOK_CHARACTERS, NOTE_TOKENS = 300, 16


def look(page: Page) -> str:
    """Short, because a model on a CPU reads slowly."""
    return " ".join(page.locator("#content").aria_snapshot().split())[:LOOK_CHARACTERS]


def click_on(page: Page) -> None:
    links = page.locator("#content th a:visible")
    if links.count():
        links.nth(random.randrange(links.count())).click()
        page.wait_for_load_state()
    else:
        page.go_back()


def ask(client: OpenAI, model: str, instructions: str, history: list[dict[str, str]]) -> str:
    stream = client.chat.completions.create(
        model=model,
        messages=[{"role": "system", "content": instructions}, *history],
        max_tokens=NOTE_TOKENS,
        stream=True,
        stream_options={"include_usage": True},
    )
    chunks = list(stream)
    if timings := getattr(chunks[-1], "timings", None):  # llama.cpp's own account of the call
        print("{cache_n} cached, {prompt_n} read, {predicted_n} written".format(**timings))
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--calls", type=int, default=6)
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--clock-in-prompt", action="store_true", help="a common mistake, which defeats the cache")
    arguments = parser.parse_args()
    if not os.environ.get("OPENAI_BASE_URL"):
        sys.exit("set OPENAI_BASE_URL to a model server, or run: make demo-agent")
    client, history = OpenAI(), []
    with sync_playwright() as playwright:
        program = os.environ.get("COSTMODEL_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(arguments.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("help-desk")
        page.get_by_role("button", name="Log in").click()
        page.wait_for_timeout(1000)  # a browser that has just started takes processor time from a local model
        for call in range(arguments.calls):
            if call:
                click_on(page)
            history.append({"role": "user", "content": look(page)})
            clock = f"{time.strftime('%X')}. " if arguments.clock_in_prompt else ""
            history.append(
                {"role": "assistant", "content": ask(client, arguments.model, clock + INSTRUCTIONS, history)}
            )


if __name__ == "__main__":
    main()
