"""Speed and accuracy against targets. Run `make bench` on an otherwise idle machine."""
