"""The Python half of the bundled packs, one folder for each."""
