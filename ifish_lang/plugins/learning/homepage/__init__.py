"""Implements the pack `homepage`."""
