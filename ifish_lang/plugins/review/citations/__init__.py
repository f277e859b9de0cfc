"""Papers in the files of reference managers and literature databases."""
