"""The pack `topics`."""
