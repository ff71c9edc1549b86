"""One document and its writers, and one chart and its two renderers."""
