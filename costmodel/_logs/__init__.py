"""Reading the logs that agents already write, one file for each format."""
