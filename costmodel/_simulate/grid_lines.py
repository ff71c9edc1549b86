"""A grid seen along one axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from costmodel._simulate.grid import GridAxis, Surface
from costmodel._trace.summary import figure

_MOST_POINTS = 200


def along(
    axis: GridAxis, axes: Sequence[GridAxis], surfaces: Mapping[str, Surface]
) -> tuple[dict[str, list[dict[str, Any]]], dict[str, float]]:
    """Each variant's scores, evenly thinned; and where the other axes are held, which is as for a break-even."""
    kept = np.unique(np.linspace(0, len(axis.values) - 1, _MOST_POINTS).round().astype(int))
    line = tuple(kept if each is axis else len(each.values) // 2 for each in axes)
    lines = {}
    for name, surface in surfaces.items():
        columns = {axis.key: axis.values[kept]} | {key: values[line] for key, values in surface.items()}
        rows = np.column_stack(list(columns.values())).tolist()
        lines[name] = [dict(zip(columns, map(figure, row), strict=True)) for row in rows]
    return lines, {each.key: float(each.values[at]) for each, at in zip(axes, line, strict=True) if each is not axis}
