"""The live engine: one recorder and one meter, under a replay and the proxies."""
