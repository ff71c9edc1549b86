"""Predictions: the closed form, the Monte Carlo simulator, and the searches built on them."""
