"""Implements the pack `screen`, which asks about each paper, the likeliest first, and says when to stop."""
