"""Which kind of agent a run measured, and how to make a change in it. The words are in `data/agents.yaml`."""

import re
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import Struct

from costmodel._inputs.bundled import DATA
from costmodel._inputs.quantities import TOKENS
from costmodel._trace.rounds import Rounds
from costmodel._trace.tools import is_driver_tool, is_shell
from costmodel._whatif.base import Change

_OWN_CODE = "your own code"


class _Entry(Struct):
    how: dict[str, str]
    tools: list[str] = []


class _Known(Struct):
    agents: dict[str, _Entry]
    drivers: dict[str, dict[str, str]]


@cache
def _known() -> _Known:
    return msgspec.yaml.decode((DATA / "agents.yaml").read_bytes(), type=_Known)


class Agent(NamedTuple):
    name: str
    driver: str
    """How it reaches the screen: `mcp`, `shell`, `pixels`, `browser` or `unknown`."""

    def how(self, change: Change) -> str | None:
        """The flag, the setting or the line that makes the change. None if this agent has no way to."""
        own, of_driver = _known().agents[self.name].how, _known().drivers[self.driver]
        # Only an agent's author can change the code around its actions.
        if self.name == _OWN_CODE:
            sources = [of_driver, own]
        else:
            sources = [own, of_driver] if self.driver in ("mcp", "shell") else [own]
        text = next((each[key] for each in sources for key in (str(change), change.name) if key in each), None)
        if text is None:
            return None
        value = change.value or ""
        width, _, height = value.lower().partition("x")
        tokens = f"{TOKENS(value):.0f}" if "{tokens}" in text else ""
        return " ".join(text.format(value=value, tokens=tokens, width=width, height=height).split())


def agent_of(rounds: Rounds) -> Agent:
    variant, names = rounds.variant, {name for _, _, name in rounds.tool_keys if name}
    if variant.origin in ("replay", "driver recording"):
        return Agent(variant.origin, "mcp" if variant.origin == "driver recording" else "unknown")
    agents = _known().agents.items()
    by_log = (name for name, _ in agents if any(_first_word(name) == _first_word(each) for each in variant.log_formats))
    by_tools = (name for name, entry in agents if not variant.log_formats and names & set(entry.tools))
    name, driver = next(by_log, None) or next(by_tools, _OWN_CODE), _driver(rounds, names)
    # A coding agent has no way to the screen but its shell and its MCP servers.
    return Agent(name, "mcp" if _known().agents[name].tools and driver != "shell" else driver)


def _driver(rounds: Rounds, names: set[str]) -> str:
    looks = {rounds.tool_keys[code][2] or "" for code in set(rounds.tool[rounds.shows_screen].tolist())}
    if any(name.startswith("mcp_") or is_driver_tool(name) for name in looks or names):
        return "mcp"
    if any(map(is_shell, looks)):
        return "shell"
    if any(re.search(r"browser|page|navigate|goto|url", name, re.IGNORECASE) for name in names):
        return "browser"
    return "pixels" if any(span.returned and span.returned.images for span in rounds.tools) else "unknown"


def _first_word(name: str) -> str:
    return name.split()[0].lower()
