"""Runs heavy rules on Ray's workers."""
