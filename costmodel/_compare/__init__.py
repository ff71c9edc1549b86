"""Whether one set of episodes is better or worse than another."""
