"""Laying results out as tables and text. Nothing here computes a figure."""
