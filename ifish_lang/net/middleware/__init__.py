"""Holds the steps of the client. Each wraps the `send` of the next."""
