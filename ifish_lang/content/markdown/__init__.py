"""Turns the main content of a page into Markdown."""
