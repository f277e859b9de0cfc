"""Connects to a fish, knows its format, and works on a fish as a whole."""
