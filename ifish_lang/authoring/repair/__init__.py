"""`repair` mends the selectors of a service whose site was redesigned."""
