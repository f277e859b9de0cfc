"""Specs that learn where to look: the finder, home pages, topics and advisors."""
