"""The optional parts of the install, and what to say when one is missing."""

from importlib.util import find_spec
from typing import Literal

from costmodel._errors import InputError

_MODULES = {"dask": "distributed", "parquet": "pyarrow"}


def require_extra(extra: Literal["dask", "parquet"], needed_by: str) -> None:
    if find_spec(_MODULES[extra]) is None:
        raise InputError(f"{needed_by} needs the {extra} extra; in costmodel's folder: pip install '.[{extra}]'")
