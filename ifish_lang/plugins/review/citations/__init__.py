"""Papers in the files of reference managers and literature databases."""

ENDINGS = {"ris": "ris", "bibtex": "bib", "csl": "csl.json"}  # of the formats that are written
