"""Helps to write specs: trials, examples, drafts and imports."""
