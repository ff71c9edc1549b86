"""Predicting, searching and calibrating a scenario."""
