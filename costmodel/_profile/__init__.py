"""Where the seconds and dollars of a run went."""
