"""Scoreboards of variants, from runs, CSV files and published boards."""
