"""Scenarios: their inputs, where each came from, and how variants and `--set` are merged."""
