"""What a change would save on a run."""
