"""The pack `advisors`."""
