"""Keeps a fish in PostgreSQL."""
