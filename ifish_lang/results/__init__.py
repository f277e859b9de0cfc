"""Reads a fish's results as rows, tables and files."""
