"""Has one module for each table that the owner of a fish writes."""
