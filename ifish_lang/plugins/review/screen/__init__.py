"""The pack `screen`: asks about each paper, the likeliest first, and says when to stop."""
