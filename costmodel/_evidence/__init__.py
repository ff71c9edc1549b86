"""How well the predictions hold: the suite of real apps, and published figures."""
