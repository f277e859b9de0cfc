"""Keeps a fish on disk."""
