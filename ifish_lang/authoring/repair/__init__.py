"""Mends the selectors of a service whose site was redesigned."""
