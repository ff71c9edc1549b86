"""costmodel from Python: one function for each command, under the same name.

    >>> from costmodel import api
    >>> api.report("arc-vs-cua").variants.loc["arc", "model_calls"].item()
    11

Every function is synchronous and works inside Jupyter. The names here are the whole public interface.
"""

import importlib as _importlib
import typing as _typing

from costmodel._inputs.errors import CostmodelError, DriverError, InputError

if _typing.TYPE_CHECKING:
    from costmodel.api._calibrate import Calibration, calibrate
    from costmodel.api._dashboard import dashboard
    from costmodel.api._doctor import Checkup, doctor
    from costmodel.api._inspect import Inspection, inspect
    from costmodel.api._list import list as list
    from costmodel.api._list import samples
    from costmodel.api._profile import profile
    from costmodel.api._profile_result import Profile
    from costmodel.api._published import published
    from costmodel.api._record import Recording, record
    from costmodel.api._regress import Comparison, compare, regress
    from costmodel.api._replay import replay
    from costmodel.api._report import Report, report
    from costmodel.api._result import Result
    from costmodel.api._score import Scoreboard, score
    from costmodel.api._settled import Settled, settle, settled
    from costmodel.api._suite import Suite, suite
    from costmodel.api._sweep import Sweep, sweep
    from costmodel.api._tune import Tuning, tune
    from costmodel.api._validate import Validation, validate
    from costmodel.api._whatif import WhatIf, whatif
    from costmodel.formula import Estimate, estimate, price
else:
    # Each name is imported at its first use, as all of them together would be most of a quick command's time.
    _NAMES = {
        "api._calibrate": "Calibration calibrate",
        "api._dashboard": "dashboard",
        "api._doctor": "Checkup doctor",
        "api._inspect": "Inspection inspect",
        "api._list": "list samples",
        "api._profile": "profile",
        "api._profile_result": "Profile",
        "api._published": "published",
        "api._record": "Recording record",
        "api._regress": "Comparison compare regress",
        "api._replay": "replay",
        "api._report": "Report report",
        "api._result": "Result",
        "api._score": "Scoreboard score",
        "api._settled": "Settled settle settled",
        "api._suite": "Suite suite",
        "api._sweep": "Sweep sweep",
        "api._tune": "Tuning tune",
        "api._validate": "Validation validate",
        "api._whatif": "WhatIf whatif",
        "formula": "Estimate estimate price",
    }
    _MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"costmodel.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})


# `list` is public too. It is left out so that a star import does not hide the built-in.
__all__ = [
    "Calibration",
    "Checkup",
    "Comparison",
    "CostmodelError",
    "DriverError",
    "Estimate",
    "InputError",
    "Inspection",
    "Profile",
    "Recording",
    "Report",
    "Result",
    "Scoreboard",
    "Settled",
    "Suite",
    "Sweep",
    "Tuning",
    "Validation",
    "WhatIf",
    "calibrate",
    "compare",
    "dashboard",
    "doctor",
    "estimate",
    "inspect",
    "price",
    "profile",
    "published",
    "record",
    "regress",
    "replay",
    "report",
    "samples",
    "score",
    "settle",
    "settled",
    "suite",
    "sweep",
    "tune",
    "validate",
    "whatif",
]
