"""Models what the learning specs know of pages, links and relevance."""
