PYTHON ?= python3
BIN := .venv/bin
STORE_TESTS := $(patsubst %,tests/test_%.py,promises rederivation entities sheets living commands api browsing suspects notify batches screen)

# The tests start ifish hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test soak lint pin
install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ .venv/runnable

# Without the extras and the tools for tests, which are large.
.venv/runnable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

demo: .venv/runnable
	$(BIN)/ifish demo

test: install
	$(BIN)/pytest -q -n 3 --dist worksteal
	$(BIN)/pytest -q -n 3 --dist worksteal --postgres $(STORE_TESTS)

soak: install
	$(BIN)/python tests/soak/soak.py
	$(BIN)/python tests/soak/watch.py
	$(BIN)/python tests/soak/histories.py --histories 5000
	$(BIN)/pytest -q tests/soak/limits.py
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -q tests/test_fuzz.py
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -q tests/test_entities.py tests/test_rederivation.py -k any_history

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions, from an environment that holds nothing else.
pin:
	$(PYTHON) -m venv --clear build/pin
	build/pin/bin/pip install --quiet '.[dev]'
	build/pin/bin/pip list --format freeze --exclude ifish-lang --exclude pip --exclude setuptools > constraints.txt
	rm -r build
