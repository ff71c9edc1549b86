import shutil
from pathlib import Path

from msgspec import convert

from costmodel._inputs.bundled import ROOT, StrPath, bundled, typed_path
from costmodel._inputs.errors import InputError
from costmodel._inputs.yaml_file import read_mapping
from costmodel._waits.policies import POLICIES, PRESETS, parse_policy
from costmodel.api._listing_wording import DriverItem, Item, ListData, listing_document
from costmodel.api._result import Result


def list() -> Result[ListData]:
    """What is bundled: scenarios, tasks, drivers, published boards and wait policies.

    A driver also has its `platforms`, its `options` with their defaults, and how far it was `verified`.
    """
    items = [
        _item(kind, name, path)
        for kind in ("scenario", "task", "driver", "board")
        for name, path in bundled(kind).items()
    ]
    items += [Item("wait", name, policy.about) for name, policy in POLICIES.items()]
    items += [Item("wait", name, f"Preset: {parse_policy(name)}") for name in PRESETS]
    return Result(ListData(items), listing_document, "items")


def _item(kind: str, name: str, path: Path) -> Item:
    if kind != "driver":
        return Item(kind, name, str(read_mapping(path)["title"]))
    from costmodel._drivers.driver_file import load_driver

    file = load_driver(path).file
    stated = file.model_dump(mode="json", include={"verified", "platforms", "options"})
    return convert({"kind": kind, "name": name, "about": file.title, **stated}, DriverItem)


def samples(folder: StrPath) -> Path:
    """Copies the sample runs, logs, example agents, scenarios and notebooks, and returns the folder.

    Args:
        folder: Where to put them. It must not exist yet.
    """
    target = typed_path(folder)
    if target.exists():
        raise InputError(f"{folder} exists already; name a new folder")
    for name in ("data/logs", "data/runs", "examples", "notebooks", "scenarios"):
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
    return target
