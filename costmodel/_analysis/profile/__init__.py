"""Where a run's seconds and dollars went, call by call, and what to change."""
