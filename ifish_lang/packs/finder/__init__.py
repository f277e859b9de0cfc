"""The pack `finder`."""
