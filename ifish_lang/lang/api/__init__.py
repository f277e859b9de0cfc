"""Holds the functions that the code of a rule can call."""
