"""Rates, the vendors' cache and image rules, and the context that they are applied to."""
