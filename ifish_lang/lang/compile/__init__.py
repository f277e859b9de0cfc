"""Turns spec data into rules."""
