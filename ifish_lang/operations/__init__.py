"""Holds all that a user can ask of a fish. The commands and the routes are made from these declarations."""
