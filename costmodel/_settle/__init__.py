"""Waits for the work that an action started, in a browser or on a desktop, and for nothing else.

    with settled(display=":1"):
        click(100, 200)

This folder is also built on its own, as the package `costmodel_settle`. So its imports are relative, it uses nothing
from the rest of costmodel, and it loads a library only when a wait needs it.
"""

from .waiting import Settled, settled

__all__ = ["Settled", "settled"]
