"""What can be learnt from a trace, whichever producer made it."""
