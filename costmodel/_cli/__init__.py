"""The command line: flags in, `costmodel.api`, text out."""
