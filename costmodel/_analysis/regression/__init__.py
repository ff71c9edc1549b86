"""Whether one driver is slower than another, as a pure function of stored runs."""
