"""Connections to SQLite and PostgreSQL, the format, and work on a fish as a whole."""
