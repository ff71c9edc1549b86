"""costmodel from Python: one function for each command, under the same name.

    >>> from costmodel import api
    >>> api.report("arc-vs-cua").variants.loc["arc", "model_calls"].item()
    11

Every function is synchronous and works inside Jupyter. The names in `__all__` are the whole public interface.
"""

from costmodel._errors import CostmodelError, DriverError, InputError
from costmodel.api._list import list as list
from costmodel.api._profile import Profile, profile
from costmodel.api._record import record
from costmodel.api._replay import replay
from costmodel.api._report import Report, report
from costmodel.api._result import Result

# `list` is left out so that a star import does not hide the built-in.
__all__ = [
    "CostmodelError",
    "DriverError",
    "InputError",
    "Profile",
    "Report",
    "Result",
    "profile",
    "record",
    "replay",
    "report",
]
