"""Working on a few episodes of a block without paying for the rest.

A class marked `per_episode` promises that each array it holds, directly or in a dict, has the episodes on its
last axis.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

import numpy as np

_T = TypeVar("_T")


@contextmanager
def narrowed(state: _T, positions: Any) -> Iterator[_T]:
    """A copy that holds only those episodes. What it has become is written back at the end."""
    part = _take(state, positions)
    yield part
    _put(state, positions, part)


def _take(whole: Any, positions: Any) -> Any:
    if isinstance(whole, np.ndarray):
        return whole.take(positions, axis=-1)
    if isinstance(whole, dict):
        return {key: _take(value, positions) for key, value in whole.items()}
    if not hasattr(type(whole), "per_episode"):
        return whole
    part = copy(whole)
    part.__dict__ = _take(vars(whole), positions)
    return part


def _put(whole: Any, positions: Any, part: Any) -> Any:
    if isinstance(whole, np.ndarray):
        whole[..., positions] = part
    elif isinstance(whole, dict):
        whole.update({key: _put(value, positions, part[key]) for key, value in whole.items()})
    elif hasattr(type(whole), "per_episode"):
        _put(vars(whole), positions, vars(part))
    else:
        return part
    return whole
