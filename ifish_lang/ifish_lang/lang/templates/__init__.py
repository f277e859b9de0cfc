"""Templates, filters and selectors."""
