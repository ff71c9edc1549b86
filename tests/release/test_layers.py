"""Imports flow one way, as docs/how-to/contribute.md lists them."""

import ast
from graphlib import TopologicalSorter

from tests.release.markdown import ROOT

PACKAGE = ROOT / "costmodel"
# From the bottom up. A part may import from its own layer and from those below it.
LAYERS = {
    "foundations": "__init__ formula _progress _inputs _models _scenario _trace _settle _waits _show",
    "producers": "_drivers _disturbance _logs _simulate _replay _record",
    "features": "_profile _whatif _predict _compare _score _evidence _doctor _install",
    "api": "api",
    "front ends": "_cli _dashboard __main__",
}
LEVEL = {part: level for level, line in enumerate(LAYERS.values()) for part in line.split()}


def imports():
    """The part that imports, the part imported, the name and the file. Those inside functions count too."""
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert own == "_settle" or not getattr(node, "level", 0), f"{path}: a relative import"
                stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for top, *rest in (f"{stem}{alias.name}".split(".") for alias in node.names):
                    if top == "costmodel" and rest and rest[0] not in (own, "__version__"):
                        yield own, rest[0], rest[-1], path.name


IMPORTS = list(imports())


def test_no_part_imports_from_a_higher_layer():
    assert IMPORTS
    assert [each for each in IMPORTS if LEVEL[each[1]] > LEVEL[each[0]]] == []


def test_the_waits_that_install_on_their_own_use_nothing_from_the_rest():
    assert [each for each in IMPORTS if each[0] == "_settle"] == []


def test_no_parts_import_each_other_in_a_circle():
    needs = {part: {imported for own, imported, *_ in IMPORTS if own == part} for part in LEVEL}
    assert len(list(TopologicalSorter(needs).static_order())) == len(LEVEL)


def test_the_dashboard_gets_every_figure_from_the_api():
    imported = {part for own, part, *_ in IMPORTS if own == "_dashboard"}
    assert imported - set(LAYERS["foundations"].split()) == {"api"}


def test_no_modules_import_each_other_in_a_circle_as_they_load():
    """The API loads each name at its first use, so any module may be the first."""
    needs = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): {
            name
            for node in ast.parse(path.read_bytes()).body
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
        for path in PACKAGE.rglob("*.py")
    }
    assert set(TopologicalSorter(needs).static_order()) >= needs.keys()
