"""Sends a message when rows change."""
