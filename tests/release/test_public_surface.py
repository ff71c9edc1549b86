"""What programs rely on. A line may be added to public_surface.txt, and none may be changed or removed."""

import inspect
from pathlib import Path

from typer.main import get_command

from costmodel import api
from costmodel._cli.main import build_app
from tests.release.markdown import ROOT

RUN = ROOT / "data/runs/demo-browser.jsonl"


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def signature(name, function):
    """A line for each parameter, so that a new one changes no old line."""
    yield f"{name}()"
    for place, each in enumerate(inspect.signature(function).parameters.values(), 1):
        where = {each.KEYWORD_ONLY: "", each.VAR_POSITIONAL: "*"}.get(each.kind, f"{place}: ")
        if each.name != "self":
            yield f"{name}({where}{each.name}{'' if each.default is each.empty else f'={each.default!r}'})"


def python_lines():
    for name in public(vars(api)):
        value = getattr(api, name)
        if not inspect.isclass(value):
            yield from signature(f"api.{name}", value)
            continue
        yield f"api.{name} is a {', '.join(public(base.__name__ for base in value.__bases__))}"
        for attribute in public({*vars(value), *inspect.get_annotations(value)}):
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


def surface():
    return {*python_lines(), *command_lines(), *json_lines()}


def test_the_public_surface_is_the_one_that_was_promised():
    promised, found = set(Path(__file__).with_name("public_surface.txt").read_text().splitlines()), surface()
    assert sorted(promised - found) == [], "programs rely on these"
    assert sorted(found - promised) == [], "make these private, or promise them for good in public_surface.txt"


def test_each_command_is_a_function_that_a_star_import_gives():
    assert {*api.__all__, "list"} == set(public(vars(api))) >= set(get_command(build_app()).commands)
