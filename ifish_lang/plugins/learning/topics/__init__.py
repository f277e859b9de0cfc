"""Implements the pack `topics`."""
