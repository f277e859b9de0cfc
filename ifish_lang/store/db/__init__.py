"""The connection to a fish, its format, and work on a fish as a whole."""
