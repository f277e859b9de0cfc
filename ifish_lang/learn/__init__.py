"""Holds the models of text and links that packs share."""
