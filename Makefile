PYTHON ?= python3
BIN := .venv/bin

# pip skips compiling the many modules that nothing imports, so Python must keep those that it does.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench

demo: .venv/.installed
	$(BIN)/habitus compare maze --seeds 3

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadfile

bench: .venv/.installed-bench
	for name in matrix commands loops zoo_time horde engine; do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	touch $@
