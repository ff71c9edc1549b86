"""What the project asks to have installed, and what it imports."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from costmodel import api
from costmodel._inputs.errors import InputError
from tests.release.markdown import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIREMENTS = [Requirement(line) for lines in (PROJECT["dependencies"], *EXTRAS.values()) for line in lines]
SOURCES = sorted((ROOT / "costmodel").rglob("*.py"))
# The second round finds the libraries already imported, so only our modules meet the missing names.
IMPORT_ELSEWHERE = """
import builtins, importlib, os, signal, sys

absent, lacking, modules = (argument.split() for argument in sys.argv[1:])
real_import = builtins.__import__

def guarded(name, globals=None, *rest, **more):
    if name.split(".")[0] in absent and (globals or {}).get("__name__", "").startswith("costmodel"):
        raise ModuleNotFoundError(name)
    return real_import(name, globals, *rest, **more)

builtins.__import__ = guarded
for module in modules:
    importlib.import_module(module)
for name in lacking:
    owner, attribute = name.split(".")
    delattr(sys.modules[owner], attribute)
for name in [name for name in sys.modules if name.startswith("costmodel")]:
    del sys.modules[name]
for module in modules:
    importlib.import_module(module)
"""
UNIX_MODULES = "Xlib gi fcntl termios resource pwd grp pty tty syslog posix"
UNIX_NAMES = "os.fork os.killpg os.setsid os.getpgid os.getuid os.geteuid os.uname signal.SIGHUP signal.SIGKILL"


def test_the_lock_file_pins_every_requirement_within_its_bounds_and_names_no_place():
    lines = [line for line in (ROOT / "requirements-lock.txt").read_text().splitlines() if not line.startswith("#")]
    pins = [Requirement(line) for line in lines]
    assert all(pin.url is None and str(pin.specifier).startswith("==") for pin in pins)
    for wanted in REQUIREMENTS:
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert versions and all(map(wanted.specifier.contains, versions)), f"{wanted}: run `make lock`"


def test_every_requirement_has_a_lower_bound():
    assert [each for each in REQUIREMENTS if not {">=", "=="} & {bound.operator for bound in each.specifier}] == []


def test_every_library_that_the_package_imports_is_declared():
    imported = set()
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            imported |= {name.split(".")[0] for name in names}
    lines = [*PROJECT["dependencies"], *(line for extra in EXTRAS.keys() - {"dev"} for line in EXTRAS[extra])]
    # Each of the last three is pinned exactly by a declared one: Dask, pydantic and the MCP SDK.
    declared = {canonicalize_name(Requirement(line).name) for line in lines} | {
        "distributed",
        "pydantic-core",
        "mcp-types",
    }
    providers = packages_distributions() | {"Xlib": ["python-xlib"]}
    libraries = imported - sys.stdlib_module_names - {"costmodel", "_typeshed"}
    assert {name for name in libraries if not declared & set(map(canonicalize_name, providers.get(name, [])))} == set()


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"--scheduler needs .* pip install '\.\[dask\]'"):
        api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:2"}, scheduler="tcp://127.0.0.1:8786")
    assert "dask" in EXTRAS


def test_all_but_each_systems_own_watcher_imports_without_what_only_linux_or_unix_has():
    watchers = ("_settle/x11.py", "_disturbance/x11*.py", "_disturbance/macos.py", "_disturbance/windows.py")
    paths = [path.relative_to(ROOT).with_suffix("") for path in SOURCES if not any(map(path.match, watchers))]
    modules = " ".join(".".join(path.parts).removesuffix(".__init__") for path in paths)
    command = [sys.executable, "-c", IMPORT_ELSEWHERE, UNIX_MODULES, UNIX_NAMES, modules]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
