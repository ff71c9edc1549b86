"""One file for each wire format of a model's API, and a line in `formats.py`."""
