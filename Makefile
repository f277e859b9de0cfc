PYTHON ?= python3
BIN := .venv/bin
LOWEST_UV := VIRTUAL_ENV=build/lowest build/lowest/bin/uv pip
PYTEST := $(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder

# The tests start ifish hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test soak lowest lint pin
install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv
	VIRTUAL_ENV=.venv $(BIN)/uv pip install --quiet --compile-bytecode -c constraints.txt -e '.[dev]'
	touch $@ .venv/runnable

# Without the extras and the tools for tests, which are large.
.venv/runnable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

demo: .venv/runnable
	$(BIN)/ifish demo

test: install
	$(PYTEST) --durations 15
	$(PYTEST) --postgres -m "store and not soak" $$(grep -rl --include "test_*.py" mark.store tests)

soak: install lowest
	$(PYTEST) -m soak
	$(PYTEST) --postgres -m "store or not soak"
	$(BIN)/python tests/soak/soak.py
	$(BIN)/python tests/soak/watch.py
	$(BIN)/python tests/soak/histories.py --histories 5000
	$(BIN)/pytest -q tests/soak/limits.py
	FORM_PAGES=1000 $(BIN)/pytest -q tests/content/test_forms.py -k chromium
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -q -m "" tests/project/test_fuzz.py
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -q -m "" tests/engine/test_entities.py tests/engine/test_rederivation.py -k any_history

# Runs the tests with the lowest versions that pyproject.toml allows. The tools for tests may be of any version.
lowest:
	$(PYTHON) -m venv --clear build/lowest
	build/lowest/bin/pip install --quiet uv
	$(LOWEST_UV) compile --quiet --resolution lowest-direct pyproject.toml -o build/lowest/constraints.txt \
		--extra browser --extra postgres --extra ray --extra semantic
	$(LOWEST_UV) install --quiet -c build/lowest/constraints.txt -e '.[dev]'
	build/lowest/bin/pytest -q -n 3 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build

# Pins the newest versions, from an environment that holds nothing else.
pin:
	$(PYTHON) -m venv --clear build/pin
	build/pin/bin/pip install --quiet '.[dev]'
	build/pin/bin/pip list --format freeze --exclude ifish-lang --exclude pip --exclude setuptools > constraints.txt
	rm -r build
