"""Reads Hy into spec data."""
