"""Fitting a scenario to replays or logs, and testing it on episodes that it never saw."""
