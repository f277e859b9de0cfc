"""Rows as typed tables: for SQL, for pandas, and in the files of other programs."""
