"""The one process that may change a fish: it wires the parts together, and takes requests."""
