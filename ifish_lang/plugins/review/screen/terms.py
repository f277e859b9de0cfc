"""Names the rules, stages and answers of a review."""

ASKING_RULE = "screen/ask"
PAIR_RULE = "duplicates/ask"  # It asks whether two records are one paper.
FULL_TEXT = "full text"
INCLUDE = "include"
EXCLUDE = "exclude"
MAYBE = "maybe"
NOT_RETRIEVED = "not-retrieved"
