import shutil
from pathlib import Path
from typing import Any

from costmodel._inputs.bundled import ROOT, StrPath, bundled, typed_path
from costmodel._inputs.errors import InputError
from costmodel._inputs.yaml_file import read_mapping
from costmodel._show.document import Row
from costmodel._waits.policies import POLICIES, PRESETS, parse_policy
from costmodel.api._listing_wording import listing_document
from costmodel.api._result import Result


def list() -> Result[Row]:
    """What is bundled: scenarios, tasks, drivers, published boards and wait policies.

    A driver also has its `platforms`, its `options` with their defaults, and how far it was `verified`.
    """
    items = [
        {"kind": kind, "name": name, **_describe(kind, path)}
        for kind in ("scenario", "task", "driver", "board")
        for name, path in bundled(kind).items()
    ]
    items += [{"kind": "wait", "name": name, "about": policy.about} for name, policy in POLICIES.items()]
    items += [{"kind": "wait", "name": name, "about": f"Preset: {parse_policy(name)}"} for name in PRESETS]
    return Result({"items": items}, listing_document, "items")


def _describe(kind: str, path: Path) -> dict[str, Any]:
    if kind != "driver":
        return {"about": str(read_mapping(path)["title"])}
    from costmodel._drivers.driver_file import load_driver

    file = load_driver(path).file
    return {"about": file.title, **file.model_dump(mode="json", include={"verified", "platforms", "options"})}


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
