PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test quick lint bench screenshots

run: .venv/run-ready
	$(BIN)/pca-lens $(ARGS)

test: .venv/test-ready
	$(BIN)/pytest -n 2 $(ARGS)

# The core's arithmetic and sentences, without a browser, R scripts, Dask or simulations.
QUICK := tests/comparing tests/test_layers.py tests/test_surface.py tests/fitting/test_fit.py \
	tests/fitting/test_meaning.py tests/saving/test_analysis.py

quick: .venv/test-ready
	$(BIN)/pytest -n 2 $(QUICK)

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/test-ready
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/test-ready
	$(BIN)/python -m docs.screenshots

.venv/run-ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
	  { echo "The pinned packages need Python 3.11 to 3.14: make run PYTHON=python3.14"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/test-ready: .venv/run-ready tests/requirements.txt
	$(BIN)/pip install -r tests/requirements.txt
	touch $@
