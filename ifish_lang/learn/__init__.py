"""The models of text and links that packs share."""
