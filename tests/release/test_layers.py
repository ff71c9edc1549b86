"""Imports flow one way, as docs/how-to/contribute.md lists them."""

import ast
from collections import Counter

from tests.release.markdown import ROOT

PACKAGE = ROOT / "costmodel"
# From the bottom up. A part may import from the lines above its own, and never from its neighbours.
LAYERS = [
    "_secrets",
    "__init__ _errors _terminal _progress",
    "_limits _cores",
    "_files",
    "_input _bundled",
    "_models _signals _actions",
    "_waits",
    "_trace _scenario",
    "_drivers _disturbance _logs _simulate",
    "_live _analysis",
    "_doctor _views",
    "api _install",
    "_cli _dashboard",
    "__main__",
]
LEVEL = {part: level for level, line in enumerate(LAYERS) for part in line.split()}
LIVE = {"_drivers", "_disturbance", "_live", "_doctor"}


def imports():
    """The part that imports, the part imported, the name and the file. Those inside functions count too."""
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path}: a relative import"
                stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for top, *rest in (f"{stem}{alias.name}".split(".") for alias in node.names):
                    if top == "costmodel" and rest and rest[0] not in (own, "__version__"):
                        yield own, rest[0], rest[-1], path.name


IMPORTS = list(imports())


def reaching(parts, others):
    return [each for each in IMPORTS if each[0] in parts and each[1] in others]


def test_each_part_imports_only_from_lower_layers():
    assert IMPORTS
    assert [each for each in IMPORTS if LEVEL[each[1]] >= LEVEL[each[0]]] == []


def test_the_producers_are_strangers_to_each_other_and_to_analysis():
    assert reaching(LIVE, {"_logs", "_simulate", "_analysis"}) == []
    assert reaching({"_analysis", "_views", "_cli", "_dashboard"}, {*LIVE, "_logs"}) == []


def test_views_take_the_shapes_of_figures_and_nothing_that_works_one_out():
    assert [each for each in reaching({"_views"}, {"_analysis", "_simulate"}) if not each[2][0].isupper()] == []
    assert reaching({"_cli"}, {"_analysis", "_simulate"}) == []


def test_no_two_classes_share_a_name():
    modules = [ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")]
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []
