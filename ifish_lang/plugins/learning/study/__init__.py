"""What the packs that learn from pages share."""
