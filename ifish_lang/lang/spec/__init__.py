"""Treats a spec as data: its files, its schema, and the place of each part."""
