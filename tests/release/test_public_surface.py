"""What programs rely on: the names that the manual shows.

A line may be added to public_surface.txt. One is changed or removed only with an upgrade step in CHANGELOG.md.
"""

import inspect
import re
from pathlib import Path

from typer.main import get_command

from costmodel import api
from costmodel._cli.main import build_app
from tests.release.markdown import ROOT

RUN = ROOT / "data/runs/demo-browser.jsonl"
PROMISED = set(Path(__file__).with_name("public_surface.txt").read_text().splitlines())
SHOWN = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", (ROOT / "docs/reference/json.md").read_text()))))


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def signature(name, function):
    """A line for each parameter, so that a new one changes no old line."""
    yield f"{name}()"
    for place, each in enumerate(inspect.signature(function).parameters.values(), 1):
        where = {each.KEYWORD_ONLY: "", each.VAR_POSITIONAL: "*"}.get(each.kind, f"{place}: ")
        if each.name != "self":
            yield f"{name}({where}{each.name}{'' if each.default is each.empty else f'={each.default!r}'})"


def shared(kind):
    """The names that a class has from a base which is not public itself."""
    hidden = [
        base for base in kind.__mro__ if base.__module__.startswith("costmodel") and base.__name__ not in api.__all__
    ]
    return [name for base in hidden for name in vars(base)]


def python_lines():
    for name in public(dir(api)):
        value = getattr(api, name)
        if not inspect.isclass(value):
            yield from signature(f"api.{name}", value)
            continue
        bases = [base.__name__ for base in value.__mro__[1:] if base.__name__ in api.__all__ or base is ValueError]
        yield f"api.{name}" + "".join(f" is a {base}" for base in bases[:1])
        for attribute in public({*vars(value), *inspect.get_annotations(value), *shared(value)}):
            member, dotted = getattr(value, attribute, None), f"api.{name}.{attribute}"
            yield from signature(dotted, member) if inspect.isfunction(member) else [dotted]


def command_lines():
    root = get_command(build_app())
    for name, command in {"": root, **root.commands}.items():
        for each in command.params:
            words = ["costmodel", name, *each.opts, *each.secondary_opts]
            words += ["..."] * (each.multiple or each.nargs == -1) + ["(required)"] * each.required
            words += [] if each.default is None or each.required else [f"[{each.default}]"]
            yield " ".join(filter(None, words))


def json_lines():
    """The keys at the top, and those of the rows of each list."""
    results = {
        "report": api.report("arc-vs-cua", steps_of=1),
        "sweep": api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:2"}),
        "tune": api.tune("arc-vs-cua", policy="none"),
        "profile": api.profile(RUN, steps=True),
        "whatif": api.whatif(RUN, variant="none"),
        "calibrate": api.calibrate(RUN),
        "validate": api.validate(RUN),
        "compare": api.compare(min(ROOT.glob("data/runs/regress/*.jsonl"))),
        "score": api.score("driver-bench"),
        "list": api.list(),
    }
    for command, result in results.items():
        for key, value in result.to_dict().items():
            yield f"{command} json {key}"
            rows = [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []
            yield from (f"{command} json {key}[].{inner}" for row in rows for inner in row)


def is_documented(key_line):
    return re.findall(r"\w+", key_line)[-1] in SHOWN


def test_the_public_surface_is_the_one_that_was_promised():
    names, keys = {*python_lines(), *command_lines()}, set(json_lines())
    assert sorted(PROMISED - names - keys) == [], "programs rely on these"
    # The generated reference shows every public name and option.
    assert sorted(names - PROMISED) == [], "make these private, or promise them for good in public_surface.txt"


def test_only_the_json_keys_that_the_manual_shows_are_promised():
    assert [line for line in PROMISED if " json " in line and not is_documented(line)] == []


def test_each_command_is_a_function_that_a_star_import_gives():
    assert {*api.__all__, "list"} == set(public(dir(api))) >= set(get_command(build_app()).commands)
