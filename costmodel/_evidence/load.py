"""Whether other programs are using the machine, which would slow whatever is measured."""

import psutil

_SAMPLE_S, _BUSY_PERCENT = 0.3, 25


def busy_warnings() -> list[str]:
    """Call it while nothing of our own runs."""
    if psutil.cpu_percent(_SAMPLE_S) < _BUSY_PERCENT:
        return []
    return [
        f"the machine was busy: other programs used over {_BUSY_PERCENT}% of its processors, which slows an app "
        "unevenly; measure again when it is idle"
    ]
