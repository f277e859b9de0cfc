"""Random histories of a source that changes and breaks, held against its hidden truth.

`truth` has the rows, `source` serves them, and `faults` spoils its replies. `history` runs a fish on them,
`oracle` judges each run, and `machine` lets Hypothesis choose the steps. docs/internals/faults.md has the invariants.
"""
