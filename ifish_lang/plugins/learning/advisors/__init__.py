"""Implements the pack `advisors`."""
