"""A profiler and what-if simulator for computer-use agents.

The public Python interface is `costmodel.api`. Every name that starts with an underscore is private.
"""

__version__ = "0.1.0"
