"""Specs from example values: `teach` writes one, and `repair` mends one."""
