"""Replaying a task on a real driver, and the parts of a live episode that a recording shares."""
