"""Judges whether two records are one paper."""
