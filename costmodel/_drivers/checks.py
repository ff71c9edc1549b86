"""What a driver file can get wrong that its keys and their types do not show. Each problem names its key."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from costmodel._actions.actions import ACTIONS
from costmodel._drivers.schema import SCRIPTS, DriverFile
from costmodel._drivers.templates import TYPES, as_text, names_in, placeholders, words
from costmodel._errors import suggest

TASK_TEXT = ("text", "key", "modifiers", "keys", "chord", "url", "app", "paths", "fields", "name")
_AT_LAUNCH = ("scratch", "browser", "browser_flags", "root")
_IN_EPISODE = ("pid", "app", "url", "episode", "live_agent")
_IN_ACTION = ("with_state", *(name for action in ACTIONS.values() for name in action.samples))
_SHELL = re.compile(r"((ba|z|da|k|fi|t?c)?sh)(\.exe)?", re.IGNORECASE)
_TAKES_SCRIPT = re.compile(r"-[a-z]*c[a-z]*|--command")
# These join the rest of their words into one script. `shell` is adb's.
_JOINS_WORDS = re.compile(r"(cmd|powershell|pwsh|ssh|shell)(\.exe)?", re.IGNORECASE)


def problems(file: DriverFile, replayable: bool) -> Iterator[str]:
    if file.transport == "playwright":
        return
    yield from _missing(file, replayable)
    yield from _wrong_transport(file)
    yield from _unknown_values(file)
    for name in file.files:
        if PurePath(name).name != name or name in ("", ".."):
            yield f"files.{name} is not a plain name; it is written to {{scratch}}, so give no folder"
    if file.screenshots_void_references and not file.reads_void_references:
        yield "screenshots_void_references needs reads_void_references; set that to true"


def options_in_use(file: DriverFile) -> set[str]:
    """Those that change what the driver is started with or sent."""
    calls = [call.templates for call in file.every_call.values()]
    used = names_in([file.launch_templates, calls])
    return used | {"screenshots"} if file.calls.screenshot else used


def _missing(file: DriverFile, replayable: bool) -> Iterator[str]:
    needed = {
        "command": file.command or not replayable,
        "calls.observe": file.calls.observe or not replayable,
        "snapshot.elements or snapshot.pattern": file.snapshot.has_elements or not file.calls.observe,
        "snapshot.windows": file.snapshot.has_windows or not file.calls.windows,
        "calls.tabs": file.calls.tabs or not file.snapshot.tab_pattern,
        "calls.navigate": file.calls.of("navigate") or file.opens != "url",
    }
    return (f"{key} is missing; add it, or extend a driver that has it" for key, there in needed.items() if not there)


def _wrong_transport(file: DriverFile) -> Iterator[str]:
    for key, call in file.every_call.items():
        if file.transport == "mcp" and call.argv is not None:
            yield f"{key}.argv is for a command-line driver; give args, or add `transport: cli`"
        elif file.transport == "cli" and (call.argv is None or call.args):
            yield f"{key}.argv is missing, or has args beside it; a command-line driver takes only a list of words"
        elif call.argv and _reaches_shell([file.command, call.argv], file.options):
            yield f'{key}.argv puts text from a task or the screen in a shell\'s script; pass it as "$1" instead'


def _reaches_shell(argv: Any, options: dict[str, Any]) -> bool:
    """Whether a shell's script holds anything that the driver file's author did not write."""
    in_shell = script_comes = joined = False
    for template, word in words(argv, options):
        if (script_comes or joined) and names_in(template) & {*TASK_TEXT, "ref"}:
            return True
        script_comes = (script_comes and word.startswith("-")) or (in_shell and bool(_TAKES_SCRIPT.fullmatch(word)))
        in_shell = in_shell or bool(_SHELL.fullmatch(PurePath(word).name))
        # PowerShell passes the words after a script's file to it as they are.
        joined = (joined or bool(_JOINS_WORDS.fullmatch(PurePath(word).name))) and word.lower() != "-file"
    return False


def _unknown_values(file: DriverFile) -> Iterator[str]:
    known = [*_AT_LAUNCH, *file.options]
    for key, template in {
        **file.launch_templates,
        "screenshots_void_references": file.screenshots_void_references,
    }.items():
        yield from unknown_in(key, template, known)
    known += _IN_EPISODE
    for key, call in file.every_call.items():
        is_action = key.removeprefix("calls.") in ACTIONS
        here = [*known, *(() if key.startswith("setup.") else file.capture), *(_IN_ACTION if is_action else ())]
        here += ["function"] * (key.removeprefix("calls.") in SCRIPTS)
        for part, template in call.templates.items():
            yield from unknown_in(f"{key}.{part}", template, here)
        known += call.capture


def unknown_in(key: str, template: Any, known: Iterable[str]) -> Iterator[str]:
    known = list(dict.fromkeys(known))
    for name, type in placeholders(template):
        if name not in known:
            yield f"{key} uses {{{name}}}; {suggest(name, known)}"
        elif type and type not in TYPES:
            yield f"{key} uses {{{name}:{type}}}; after the colon give {', '.join(TYPES)}"
    for name in _unquoted(template, known):
        yield f'{key} has {{{name}}} without quotes, which YAML reads as a mapping; write "{{{name}}}"'


def _unquoted(template: Any, known: list[str]) -> Iterator[str]:
    if isinstance(template, dict | list | tuple):
        for inner in template.values() if isinstance(template, dict) else template:
            if isinstance(inner, dict) and list(inner.values()) == [None] and as_text(*inner) in known:
                yield from inner
            yield from _unquoted(inner, known)
