"""A small agent on browser-use, with a local Chromium, which names no address: `browser_use_agent.py TASK BROWSER`."""

import sys

from browser_use import Agent, Browser, ChatOpenAI

browser = Browser(headless=True, executable_path=sys.argv[2], chromium_sandbox=False, enable_default_extensions=False)
print(Agent(sys.argv[1], ChatOpenAI("gpt-5.5"), browser=browser, use_judge=False).run_sync().final_result())
