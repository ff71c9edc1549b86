"""Takes the package's code from `costmodel/_settle`, its one home. A source archive has it in place already."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SharedCode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, dict[str, str]]) -> None:
        if not Path(self.root, "PKG-INFO").exists():
            clone = Path(self.root).parent.parent
            build_data["force_include"] |= {
                str(clone / "costmodel" / "_settle"): "costmodel_settle",
                str(clone / "costmodel" / "py.typed"): "costmodel_settle/py.typed",
                str(clone / "LICENSE"): "costmodel_settle/LICENSE",
            }
