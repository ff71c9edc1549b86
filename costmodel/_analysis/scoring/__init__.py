"""Success and disturbance beside time and cost, from runs, a CSV of trials or a published board."""
