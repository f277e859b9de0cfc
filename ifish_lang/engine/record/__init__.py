"""Writes down what was found. Nothing else changes a fact or a link."""
