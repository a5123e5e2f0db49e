PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find csrc src -name '*.[ch]' -o -name '*.pyx' -o -name '*.pxd')

.PHONY: demo test test-all test-long lint docs bench clean

demo: .venv/built
	$(BIN)/comove demo --out out

test: .venv/built .venv/extra-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"

test-all: .venv/built .venv/extra-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# The property tests alone, on fresh random draws and many more of them.
test-long: .venv/built .venv/extra-test
	HYPOTHESIS_PROFILE=long $(BIN)/pytest --numprocesses auto -m hypothesis

lint: .venv/built .venv/extra-test .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --no-incremental

docs: .venv/built .venv/extra-docs
	rm -rf docs/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs

bench: .venv/built .venv/extra-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m bench $(SUITES)

clean:
	rm -rf .venv build dist docs/generated src/*.egg-info
	find src -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/extra-%: pyproject.toml | .venv/built
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
