"""Changes and runs a fish. Only one process may do that at a time, and it is called the owner.

- `access` takes a request to the owner, and `control` carries it out. During a run, requests arrive through `inbox`.
- `runtime` holds the store, the loop and the rules in force, which `loader` builds from the specs.
- `run` is one run of the loop. It leaves parts of its work to `budgets`, `refreshing`, `rounds` and `progress`.
- `environment` is what a rule can reach of its fish, with `joins` and `questions`.
- `hooks` is the part that a plug-in can have in all this, and `feed` gives it the changes that sources have made.
"""
