"""What a tool call is, judged by its name: an action, a look, a wait or a question to a person."""

import re
from functools import lru_cache

from msgspec import Raw

from costmodel._trace.records import Kind

Role = tuple[Kind, str | None]
"""A span's kind and purpose."""

ACTION: Role = ("act", None)
LOOK: Role = ("observe", "look")
SLEEP: Role = ("wait", "sleep")

# Matched against the whole name, in snake case and without its MCP server. The first match wins.
_ROLES: tuple[tuple[str, Role], ...] = (
    (r"ask_user(_question)?|exit_plan_mode|request_user_input", ("human", None)),
    (r"agent|task|task_output|(spawn|wait|close|resume)_agent|send_input", ("act", "delegate")),
    (r"todo_(write|read)|tool_search|update_plan|skill|task_(create|update|list|get)", ("act", "bookkeeping")),
    (r"(.*_)?wait_(for|until)(_.*)?", ("wait", "until")),
    (r"(.*_)?(wait|sleep)", SLEEP),
    (
        r"(.*_)?(screenshot|snapshot|observe)(_.*)?|zoom|read_page|"
        r"(.*_)?get_(\w+_)?(state|tree|page_text|page_content)",
        LOOK,
    ),
    (
        r"(.*_)?(read|get|list|search|find|grep|glob|ls|fetch|view)(_.*)?|bash_output|"
        r".*_(console_messages|network_requests)",
        ("observe", "read"),
    ),
)
# These tools take what to do as an argument.
_GENERAL = re.compile(r"(.*_)?(computer|computer_use)|bash|shell|shell_command|exec_command")
_ARGUMENT = re.compile(
    rb'"action":\s*"(?:(screenshot|zoom)|(wait))"|'
    rb'"(?:command|cmd)":\s*"(?:([\w./-]+ snapshot(?: [^"&;|]*)?)|(sleep [\d.]+))"'
)


@lru_cache(maxsize=4096)
def _by_name(name: str) -> Role | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name.rpartition("__")[2]).lower()
    if _GENERAL.fullmatch(words):
        return None
    return next((role for pattern, role in _ROLES if re.fullmatch(pattern, words)), ACTION)


def role_of(name: str, arguments: Raw | bytes = b"") -> Role:
    """An unknown tool is an action. `arguments` is JSON."""
    if role := _by_name(name):
        return role
    if match := _ARGUMENT.search(arguments):
        return LOOK if match[1] or match[3] else SLEEP
    return ACTION
