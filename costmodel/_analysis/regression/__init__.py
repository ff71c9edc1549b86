"""Whether one driver is slower than another, or a change helped an agent, as a pure function of runs and logs."""
