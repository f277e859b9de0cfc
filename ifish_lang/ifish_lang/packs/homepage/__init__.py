"""The pack `homepage`."""
