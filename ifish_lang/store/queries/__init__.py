"""Holds the queries that only read a fish."""
