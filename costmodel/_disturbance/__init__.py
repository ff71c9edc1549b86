"""Watching a desktop for what would interrupt its user, and the checks that close an episode."""
