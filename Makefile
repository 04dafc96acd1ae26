# Each target first sets up $(VENV) from requirements.txt. It takes Python 3.11, 3.12 or 3.13:
#     make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
ARGS ?=

BIN := $(abspath $(VENV))/bin
READY := $(VENV)/.installed
PYTEST := $(VENV)/bin/pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal

export PATH := $(BIN):$(PATH)
# Small matrices gain nothing from threads, and the work already runs in parallel processes.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1
export MKL_NUM_THREADS := 1

.PHONY: help book lab test test-built test-oldest lint verify mutants reproduce bench pins

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-11s %s\n", $$1, $$2}' Makefile

book: $(READY) ## run every chapter and build _build/html/index.html
	$(VENV)/bin/jupyter-book build . --all --warningiserror --nitpick --keep-going

lab: $(READY) ## open the chapters as notebooks, in notebooks/, which git ignores
	PYTHONPATH=book/_ext $(VENV)/bin/python -m bookext.lab
	$(VENV)/bin/jupyter lab --config=book/_lab/config.py $(ARGS)

test: $(READY) ## hold the fast code to its slow twins, and test everything else in the package
	$(PYTEST) --ignore=tests/book --ignore=tests/wheel $(ARGS)

test-built: book ## test the built book in Chromium, its notebooks, the installed wheel, and workbooks in LibreOffice
	$(PYTEST) tests/book tests/wheel $(ARGS)

test-oldest: $(READY) ## test the package on the oldest versions that pyproject.toml allows
	$(VENV)/bin/uv venv --quiet --clear --seed --python $(VENV)/bin/python $(VENV)-oldest
	$(VENV)/bin/uv pip install --quiet --python $(VENV)-oldest --resolution lowest-direct --editable ".[dev]"
	touch $(VENV)-oldest/.installed
	$(MAKE) test VENV=$(VENV)-oldest

lint: $(READY) ## check style, types and the direction of imports
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

verify: $(READY) ## run the property tests with a hundred times the examples
	HYPOTHESIS_PROFILE=verify $(PYTEST) -m hypothesis --ignore=tests/book --ignore=tests/wheel $(ARGS)

mutants: $(READY) ## see whether the tests notice small faults in the core, or in one part: ARGS=solver
	$(VENV)/bin/python tests/mutants.py $(ARGS)

reproduce: $(VENV)/.bench ## redo the stored results (hours; resumes), or some: ARGS="methods --only dataset=mpg"
	$(VENV)/bin/python -m loocore.studies --fresh --resume $(ARGS)

bench: $(VENV)/.bench ## time AutoSVR and its peers, one at a time
	$(VENV)/bin/python -m loocore.studies speed overhead large --jobs 1 --fresh $(ARGS)
	$(VENV)/bin/python -m loocore.studies.benchmarks.targets

pins: | $(READY) ## rewrite requirements.txt from pyproject.toml; ARGS=--upgrade takes newer versions
	$(VENV)/bin/uv pip compile pyproject.toml --extra dev --extra mutants --output-file requirements.txt \
		--universal --python-version 3.11 --no-annotate --quiet --custom-compile-command "make pins" $(ARGS)

# pip would compile on one core. As there, a module that does not compile is no error.
$(READY): requirements.txt pyproject.toml
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --requirement requirements.txt --editable .
	-$(VENV)/bin/python -m compileall -qq -j 0 $(VENV)/lib
	touch $@

# CatBoost and RDKit are large, so only the targets that run them install them.
$(VENV)/.bench: $(READY)
	$(VENV)/bin/pip install --quiet --constraint requirements.txt --editable ".[bench]"
	touch $@
