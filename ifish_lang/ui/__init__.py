"""Serves the web page, which is a JSON API on `Fish` and the static files that use it."""
