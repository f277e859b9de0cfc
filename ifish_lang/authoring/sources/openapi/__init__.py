"""Writes a spec from an OpenAPI document."""
