"""`record --agent`: a proxy between any agent and its model's API."""
