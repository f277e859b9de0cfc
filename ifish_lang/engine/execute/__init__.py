"""Runs the user's code, and interrupts what overruns."""
