"""The changes that would save most. Each is one file, with its saving and its form in a scenario."""
