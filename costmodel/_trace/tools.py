"""What a tool call is: an action, a look, a wait or a question to a person.

A driver file says so for its own tools. Any other tool is judged by its name, and then by its arguments. Recordings and
logs both ask `role_of`, so a call has the same role in either.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from zlib import crc32

import msgspec
from msgspec import Raw

from costmodel._inputs.bundled import bundled
from costmodel._trace.records import Kind, Returned, Span

Role = tuple[Kind, str | None]
"""A span's kind and purpose."""

ACTION: Role = ("act", None)
LOOK: Role = ("observe", "look")
READ: Role = ("observe", "read")
SLEEP: Role = ("wait", "sleep")
_UNTIL: Role = ("wait", "until")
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
    (r"(.*_)?(wait|sleep)((_for)?(_\d+)?_(seconds?|secs?|ms|time|timeout|duration))?", SLEEP),
    (r"(.*_)?wait_(for|until)(_.*)?", _UNTIL),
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
    # A command-line driver's snapshot is a look, even when it is piped through a filter.
    rb'"(?:command|cmd)":\s*"(?:([\w./-]+ snapshot)(?: (?:\\.|>&|[^"&;\\])*)?)"|("chars":\s*"")'
)
# The whole of a command, as JSON, as a list for a shell, or in a script. It may only say that it is done.
_SHELL_SLEEP = re.compile(
    rb"""\b(?:command|cmd)"?:\s*(?:\[(?:"[\w/-]*sh",\s*"-\w+",\s*)?)?["'`]\s*(?i:start-)?[sS]leep"""
    rb"""(?: |",\s*")(?:-\w+ )?[\d.]+[smh]?\s*(?:(?:&&|;)\s*(?:echo|true)\b(?:\\.|[^"&;|>$\\])*)?["'`]"""
)
_ONLY_A_TIME = re.compile(
    rb'\s*\{(\s*"\w+":\s*(null|""),)*\s*"(time|seconds|ms|duration)":\s*"?[\d.]+"?(,\s*"\w+":\s*(null|""))*\s*\}'
)
_ACTS = re.compile(
    r"click|tap|press|key|type|fill|scroll|swipe|drag|hover|move|select|submit|open|close|launch|navigate|go_|back|"
    r"forward|reload|refresh|next|home|enter|run|exec|eval|python|script|step|act"
)
_LOOKS = re.compile(r"(.*_)?(capture|look|see|show|grab|peek|inspect|render|screen|frame|image|photo|picture)(_.*)?")
_NO_ARGUMENTS = (None, crc32(b"{}"), crc32(b"null"))
_ACTIONS = re.compile(rb'"actions":')
_RUNNING_WORK = re.compile(rb'(?i)"((cell|task|job|process|agent|shell|bash|run|command|thread)_?ids?|ids|handle)":')
_FIXED_WORD = re.compile(rb'"(\w+)":\s*"([\w-]+)"')
# Codex's code mode calls its tools from a script.
_SCRIPTED = re.compile(rb"\btools\.(\w+)\(")

_CALLS = {"observe": LOOK, "tree": LOOK, "screenshot": LOOK, "windows": READ, "tabs": READ}
_KINDS: dict[str, Role] = {"act": ACTION, "observe": READ, "wait": SLEEP, "other": ("other", None)}


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()


def _guess(words: str) -> Role:
    return next((role for pattern, role in _ROLES if re.fullmatch(pattern, words)), ACTION)


def _server_key(name: str) -> str:
    return re.sub(r"mcp|[^a-z]", "", name.lower())


@dataclass
class DriverTools:
    """What one driver file says of its tools."""

    kinds: Mapping[str, str]
    """Its `tools` section: `act`, `observe`, `wait` or `other`, by the tool's name."""
    uses: dict[str, list[tuple[str, dict[str, str]]]] = field(default_factory=dict)
    """For each tool, the file's calls of it: what each is for, such as `click` or `tabs`, and its fixed words."""

    def add(self, key: str, tool: str, arguments: object) -> None:
        given = arguments.items() if isinstance(arguments, Mapping) else ()
        fixed = {name: word for name, word in given if isinstance(word, str) and "{" not in word}
        self.uses.setdefault(tool, []).append((key, fixed))

    def __contains__(self, tool: str) -> bool:
        return tool in self.kinds or tool in self.uses

    def can_act(self, tool: str) -> bool:
        """Whether the tool is an action, for some arguments at least."""
        if tool in self.kinds:
            return self.kinds[tool] == "act"
        return any(key not in _CALLS for key, _ in self.uses.get(tool, []))

    def roles(self, tool: str) -> set[Role]:
        """Every role that the tool can have."""
        if tool in self.kinds:
            # The file gives the kind. The name can still tell a look from a read, and one wait from another.
            listed, guessed = _KINDS[self.kinds[tool]], _guess(_words(tool))
            return {guessed if guessed[0] == listed[0] != "act" else listed}
        return {_CALLS.get(key, ACTION) for key, _ in self.uses[tool]}

    def depends_on_arguments(self, tool: str) -> bool:
        return len(self.roles(tool)) > 1 and any(fixed for _, fixed in self.uses[tool])

    def role(self, tool: str, arguments: Raw | bytes) -> Role:
        """A tool with several uses is told by their fixed words, such as `action: list`."""
        if len(roles := self.roles(tool)) == 1:
            return roles.pop()
        given = {name.decode(): word.decode() for name, word in _FIXED_WORD.findall(arguments)}

        def likeness(use: tuple[str, Mapping[str, str]]) -> tuple[int, bool]:
            key, fixed = use
            agreeing = sum(1 if given[name] == word else -len(given) for name, word in fixed.items() if name in given)
            # An action's calls may include a look or a script, which does not make those tools actions.
            return agreeing, key in _CALLS

        return _CALLS.get(max(self.uses[tool], key=likeness)[0], ACTION)


@cache
def _bundled_drivers() -> list[tuple[str, DriverTools]]:
    """Under each name that a bundled driver's server goes by. A log is read without loading the drivers' code."""
    files = {name: msgspec.yaml.decode(path.read_bytes()) for name, path in bundled("driver").items()}
    drivers = []
    for name, file in files.items():
        base = files.get(file.get("extends"), {})
        tools = DriverTools((base.get("tools") or {}) | (file.get("tools") or {}))
        also = (file.get("record") or base.get("record") or {}).get("also") or {}
        for key, calls in [*((base.get("calls") or {}) | (file.get("calls") or {})).items(), *also.items()]:
            for call in calls if isinstance(calls, list) else [calls]:
                if isinstance(call, dict) and "tool" in call:
                    tools.add(key, call["tool"], call.get("args"))
        drivers += [(_server_key(server), tools) for server in {name, file.get("server_name") or name}]
    return drivers


def _driver_of(server: str, tool: str) -> DriverTools | None:
    """Users name their servers freely. Under an unknown one, only a tool with a name of several words is trusted."""
    drivers = [(name, tools) for name, tools in _bundled_drivers() if tool in tools]
    own = [tools for name, tools in drivers if name in _server_key(server)]
    found = own or [tools for _, tools in drivers if "_" in tool or not server]
    return found[0] if len({frozenset(tools.roles(tool)) for tools in found}) == 1 else None


@lru_cache(maxsize=4096)
def _by_name(name: str) -> Role | DriverTools | None:
    """The role, or else the driver that can tell it from the arguments. None for a shell or a computer tool."""
    server, _, tool = name.rpartition("__")
    if _GENERAL.fullmatch(words := _words(tool)):
        return None
    if (driver := _driver_of(server, words)) is None:
        return _guess(words)
    return driver if driver.depends_on_arguments(words) else driver.role(words, b"")


def is_shell(name: str) -> bool:
    """Whether the tool runs commands, and so is no driver's."""
    return re.fullmatch(_SHELL, _words(name.rpartition("__")[2])) is not None


def role_of(name: str, arguments: Raw | bytes = b"", driver: DriverTools | None = None) -> Role:
    """The role of a call. An unknown tool is an action.

    `arguments` is JSON, or the text of a script. Without a `driver`, the bundled driver files are asked.
    """
    role = driver.role(name, arguments) if driver and name in driver else _by_name(name)
    if isinstance(role, DriverTools):
        role = role.role(_words(name.rpartition("__")[2]), arguments)
    if role == _UNTIL and _ONLY_A_TIME.match(arguments):
        return SLEEP
    if role:
        return _COLLECT if role == SLEEP and _RUNNING_WORK.search(arguments) else role
    scripted = _SCRIPTED.findall(arguments) if name == "exec" else []
    if len(scripted) < 2 and _SHELL_SLEEP.search(arguments):
        return SLEEP
    if len(scripted) < 2 and (match := _ARGUMENT.search(arguments)):
        return LOOK if match[1] or match[3] else _COLLECT if match[4] else SLEEP
    roles = {role_of(tool.decode()) for tool in scripted}
    return roles.pop() if len(roles) == 1 else ACTION


class _Batch(msgspec.Struct):
    actions: list[Raw]


class _Batched(msgspec.Struct):
    """One action of a batch, as OpenAI or Anthropic spell it, or as a call of another tool."""

    type: str = ""
    action: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")


def _roles_in_batch(arguments: Raw | bytes) -> list[Role]:
    """Empty unless the arguments have a list of `actions`."""
    try:
        batch = [
            msgspec.json.decode(each, type=_Batched) for each in msgspec.json.decode(arguments, type=_Batch).actions
        ]
    except (ValueError, RecursionError):
        return []
    return [role_of(each.action or each.type or each.name, each.input) for each in batch]


def tool_span(name: str, arguments: Raw | bytes) -> Span:
    """The span of a call in a log or in a model's answer, with no time yet. `arguments` is as for `role_of`."""
    role, batch = role_of(name, arguments), 1
    if _ACTIONS.search(arguments) and (roles := _roles_in_batch(arguments)):
        # A batch that does nothing to the screen spends its time in its sleep, if it has one.
        role, batch = ACTION if ACTION in roles else SLEEP if SLEEP in roles else roles[-1], roles.count(ACTION) or 1
    span = Span(0, 0, role[0], 0.0, 0.0, "inferred", None, role[1], None, name or None)
    if role == ACTION and arguments:
        span.batch, span.arguments_hash = batch, crc32(arguments)
    return span


def receive(span: Span, returned: Returned) -> None:
    """Gives a call its result. An image makes it a look, whatever the tool is called, unless it is known to act.

    A tool that is an action only for want of a better guess is taken to act if it was given something to do.
    """
    span.returned = returned
    if not (returned.images and span.tool):
        return
    words = _words(span.tool.rpartition("__")[2])
    guessed = (span.kind, span.purpose) == ACTION and not (_GENERAL.fullmatch(words) or is_driver_tool(span.tool))
    looks = guessed and not _ACTS.search(words) and (span.arguments_hash in _NO_ARGUMENTS or _LOOKS.fullmatch(words))
    if looks or span.kind == "observe":
        (span.kind, span.purpose), span.arguments_hash = LOOK, None


def is_driver_tool(name: str) -> bool:
    """Whether a bundled driver has the tool. A name of one word, such as `click`, could be anybody's."""
    tool = _words(name.rpartition("__")[2])
    return "_" in tool and any(tool in tools for _, tools in _bundled_drivers())
