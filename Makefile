PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: -c constraints.txt

.PHONY: demo test lint references model accuracy speed paper

demo: $(VENV)/.base
	$(BIN)/epip demo

# Tests start many interpreters, which should not each compile every library anew.
unexport PYTHONDONTWRITEBYTECODE

# The two workers fill the cores, so libraries need no threads of their own.
test: $(VENV)/.test
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These need EPIP_DATA to name the folder of public data.
references: $(VENV)/.test
	$(BIN)/python -m benchmarks.build_catalogue
	$(BIN)/python -m benchmarks.build_chromosomes
	$(BIN)/python -m benchmarks.build_references

model: $(VENV)/.test
	$(BIN)/python -m benchmarks.build_model

accuracy: $(VENV)/.test
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.conditions

speed paper: $(VENV)/.test
	$(BIN)/python -m benchmarks.$@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[test]'
	touch $@ $(VENV)/.base
