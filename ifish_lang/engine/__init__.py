"""The three roles that the loop moves work between. Each folder knows only `core`."""
