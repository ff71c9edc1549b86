"""Charts: `chart` says what one is, `figure` and `vega` draw it, and the other files build them from figures."""
