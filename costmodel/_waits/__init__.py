"""Wait policies. Each file has one policy's two readings: what it does live, and what it would do."""
