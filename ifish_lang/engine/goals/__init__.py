"""Limits the work of a fish to what the wants of its seeds need."""
