"""What a tool call is: an action, a look, a wait or a question to a person.

The bundled driver files say so for their own tools. Any other is judged by its name, and then by its arguments.
"""

import re
from functools import cache, lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from costmodel._inputs.bundled import bundled
from costmodel._trace.records import Kind

Role = tuple[Kind, str | None]
"""A span's kind and purpose."""

ACTION: Role = ("act", None)
LOOK: Role = ("observe", "look")
READ: Role = ("observe", "read")
SLEEP: Role = ("wait", "sleep")
_COLLECT: Role = ("wait", "collect")
"""Waiting for work that is running, such as a build. No better wait would shorten it."""

# Matched against the whole name, in snake case and without its MCP server. The first match wins.
_ROLES: tuple[tuple[str, Role], ...] = (
    (r"ask_user(_question)?|exit_plan_mode|request_user_input", ("human", None)),
    (r"agent|task|task_output|(spawn|wait|close|resume|invoke|delegate_to)_agent|send_input", ("act", "delegate")),
    (
        r"todo_(write|read|list)|write_todos|tool_search|update_(plan|topic)|skill|task_(create|update|list|get)|"
        r"think|finish|done",
        ("act", "bookkeeping"),
    ),
    (r"(.*_)?wait_(for|until)(_.*)?", ("wait", "until")),
    (r"(.*_)?(wait|sleep)", SLEEP),
    (
        r"(.*_)?(screenshot|snapshot|observe)(_.*)?|zoom|read_page|"
        r"(.*_)?get_(\w+_)?(state|tree|page_text|page_content|visible_text|visible_html)|"
        r"(.*_)?(inner_text|inner_html|text_content|page_source)|((page|browser)_)?(get_)?content",
        LOOK,
    ),
    (
        r"(.*_)?(read|get|list|search|find|grep|glob|ls|fetch|view|extract)(_.*)?|bash_output|"
        r".*_(console_messages|network_requests)",
        READ,
    ),
)
# These tools take what to do as an argument.
_SHELL = r"bash|shell|(run_)?shell_command|exec_command|execute_bash|exec|write_stdin"
_GENERAL = re.compile(rf"(.*_)?(computer|computer_use)|{_SHELL}")
_ARGUMENT = re.compile(
    rb'"action":\s*"(?:(screenshot|zoom)|(wait))"|'
    rb'"(?:command|cmd)":\s*"(?:([\w./-]+ snapshot(?: [^"&;|]*)?)|(sleep [\d.]+))"|("chars":\s*"")'
)
_RUNNING_WORK = re.compile(rb'(?i)"((cell|task|job|process|agent|shell|bash|run|command|thread)_?ids?|ids|handle)":')
# Codex's code mode calls its tools from a script.
_SCRIPTED = re.compile(rb"\btools\.(\w+)\(")

_CALLS = {"observe": LOOK, "tree": LOOK, "screenshot": LOOK, "windows": READ, "tabs": READ, "script": READ}
_KINDS: dict[str, Role] = {"act": ACTION, "observe": READ, "wait": SLEEP, "other": ("act", "bookkeeping")}


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()


def _guess(words: str) -> Role:
    return next((role for pattern, role in _ROLES if re.fullmatch(pattern, words)), ACTION)


def _server_key(name: str) -> str:
    return re.sub(r"mcp|[^a-z]", "", name.lower())


def _roles_in(file: dict[str, Any]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for tool, kind in (file.get("tools") or {}).items():
        # The file gives the kind. The name can still tell a look from a read, and one wait from another.
        listed, guessed = _KINDS.get(kind, ACTION), _guess(_words(tool))
        roles[_words(tool)] = guessed if guessed[0] == listed[0] != "act" else listed
    called: dict[str, set[Role]] = {}
    for key, calls in (file.get("calls") or {}).items():
        for call in calls if isinstance(calls, list) else [calls]:
            if isinstance(call, dict) and "tool" in call:
                called.setdefault(_words(call["tool"]), set()).add(_CALLS.get(key, ACTION))
    for tool, uses in called.items():
        # An action's calls may include a look or a script, which does not make those tools actions.
        roles[tool] = LOOK if LOOK in uses else roles.get(tool, READ if READ in uses else ACTION)
    return roles


@cache
def _driver_roles() -> dict[str, dict[str, Role]]:
    """By each name that a bundled driver's server goes by."""
    files = {name: msgspec.yaml.decode(path.read_bytes()) for name, path in bundled("driver").items()}
    servers: dict[str, dict[str, Role]] = {}
    for name, file in files.items():
        roles = _roles_in(files.get(file.get("extends"), {})) | _roles_in(file)
        for server in {name, file.get("server_name") or name}:
            servers.setdefault(_server_key(server), {}).update(roles)
    return servers


def _listed(server: str, words: str) -> Role | None:
    """Users name their servers freely. Under an unknown one, only a tool with a name of several words is trusted."""
    drivers = {name: roles[words] for name, roles in _driver_roles().items() if words in roles}
    own = {role for name, role in drivers.items() if name in _server_key(server)}
    found = own or (set(drivers.values()) if "_" in words or not server else set())
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4096)
def _by_name(name: str) -> Role | None:
    server, _, tool = name.rpartition("__")
    words = _words(tool)
    return None if _GENERAL.fullmatch(words) else _listed(server, words) or _guess(words)


def is_shell(name: str) -> bool:
    """Whether the tool runs commands, and so is no driver's."""
    return re.fullmatch(_SHELL, _words(name.rpartition("__")[2])) is not None


def role_of(name: str, arguments: Raw | bytes = b"") -> Role:
    """An unknown tool is an action. `arguments` is JSON, or the text of a script."""
    if role := _by_name(name):
        return _COLLECT if role == SLEEP and _RUNNING_WORK.search(arguments) else role
    if match := _ARGUMENT.search(arguments):
        return LOOK if match[1] or match[3] else _COLLECT if match[5] else SLEEP
    if name == "exec":
        roles = {_by_name(tool.decode()) or ACTION for tool in _SCRIPTED.findall(arguments)}
        return roles.pop() if len(roles) == 1 else ACTION
    return ACTION
