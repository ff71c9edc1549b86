"""Driving a real driver through a task with a scripted agent, and recording what happens."""
