"""Adding to a task file as its author wrote it, so that its comments and its layout stay."""

from collections.abc import Mapping
from typing import cast

import yaml

from costmodel._drivers.actions.elements import Expect
from costmodel._inputs.model import Model, plain_key


def in_one_line(keys: Model) -> str:
    content = keys.model_dump(exclude_defaults=True)
    return yaml.safe_dump(content, default_flow_style=True, sort_keys=False, allow_unicode=True, width=1 << 20).strip()


def with_expects(text: str, expects: Mapping[int, Expect]) -> str:
    """`expects` is by the step's number. A step that an alias repeats is left alone, as it has no text of its own."""
    root = cast("yaml.MappingNode", yaml.compose(text, yaml.SafeLoader))
    steps: list[yaml.Node] = next((value.value for key, value in root.value if plain_key(key.value) == "steps"), [])
    for number in sorted(expects, reverse=True):
        if steps.count(step := steps[number - 1]) == 1:
            text = _with_key(text, step, f"expect: {in_one_line(expects[number])}")
    return text


def _with_key(text: str, step: yaml.Node, entry: str) -> str:
    start, end = step.start_mark.index, step.end_mark.index
    if isinstance(step, yaml.ScalarNode):
        return f"{text[:start]}{{{step.value}: true, {entry}}}{text[end:]}"
    if isinstance(step, yaml.MappingNode) and step.flow_style:
        return f"{text[: end - 1].rstrip().rstrip(',')}, {entry}{text[end - 1 :]}"
    # A step in lines ends where the next thing starts, which is after any comments and blank lines between.
    lines, newline = text[:end].splitlines(keepends=True), "\r\n" if "\r\n" in text else "\n"
    while lines[-1].strip()[:1] in ("", "#"):
        lines.pop()
    own, indent = "".join(lines), " " * step.value[0][0].start_mark.column
    return f"{own.rstrip(newline)}{newline}{indent}{entry}{newline}{text[len(own) :]}"
