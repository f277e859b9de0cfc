"""Holds what the packs that learn from pages share."""
