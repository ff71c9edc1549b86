"""The design of a gate that adds pairs until its answer is clear.

Judging a growing run again and again with a 95% interval would raise a false alarm far more often than it says. So each
of the intervals is wider, by just enough that all of them hold together 95% of the time. These are repeated confidence
intervals (Jennison and Turnbull 1989) with one level throughout (Pocock 1977), and they hold whenever the run stops.
"""

LEAST_PAIRS = 6
"""Fewer could not show that the candidate is less reliable."""
MOST_PAIRS = 60
PAIRS_AT_A_TIME = 2
"""One with each driver first."""
ALPHA_EACH_TIME = 0.006
"""Found by simulation for the three numbers above, which a test repeats."""
