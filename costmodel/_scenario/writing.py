"""Writing a scenario as YAML that a person can read and edit."""

from typing import Any

import yaml

from costmodel._scenario.distributions import DISTRIBUTION_KEYS

_ONE_LINE_KEYS = DISTRIBUTION_KEYS | {"value", "changes_s", "repaints", "churn_from_s"}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        return super().represent_mapping(tag, mapping, flow_style=bool(_ONE_LINE_KEYS & mapping.keys()))


def as_yaml(content: dict[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=120, allow_unicode=True)
