"""Answers SQL over a fish's rows, with DuckDB."""
