"""Implements the pack `finder`."""
