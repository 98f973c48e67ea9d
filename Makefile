PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test test-slow test-containers install install-dev lint lock

serve: install
	$(BIN)/featurebook serve

PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test: install-dev
	$(PYTEST) -m "not slow and not container"

test-slow: install-dev
	$(PYTEST) -m slow

# Needs root, Podman, runc and debootstrap.
test-containers: install-dev
	$(BIN)/pytest -m container

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed
install-dev: .venv/installed-dev

UV_INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps
# Libraries' own tests are half of their source, and are never imported.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/|/debugpy/' .venv/lib || true

.venv/installed: requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet $(shell grep '^uv==' $<)
	$(UV_INSTALL) --requirement $< --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: requirements-dev.lock .venv/installed
	$(UV_INSTALL) --requirement $<
	$(COMPILE)
	touch $@

# uv keeps each pin that a lock file already has, unless it conflicts. A runtime's first line is
# its Python version, which uv would drop. Otter needs playwright only to make PDFs. JupyterLab
# works without rfc3987-syntax, which would add a second to every import of nbformat.
LOCK := $(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version
RUNTIME_LOCKS := src/featurebook/sandbox/locks
lock: install
	$(LOCK) 3.11 pyproject.toml --extra dev --output-file requirements-dev.lock \
		--no-emit-package rfc3987-syntax --no-emit-package lark
	$(LOCK) 3.11 pyproject.toml --constraint requirements-dev.lock \
		--no-emit-package playwright --output-file requirements.lock
	$(LOCK) 3.10 --group runtime-installer \
		--output-file src/featurebook/release/gradescope/requirements.txt
	$(call lock_runtime,latest,--constraint requirements-dev.lock)
	$(call lock_runtime,colab)

lock_runtime = header=$$(head -n 1 $(RUNTIME_LOCKS)/$1.txt) && \
	pins=$$($(LOCK) 3.11 --group runtime --no-emit-package playwright $2 \
		--output-file $(RUNTIME_LOCKS)/$1.txt && cat $(RUNTIME_LOCKS)/$1.txt) && \
	printf '%s\n%s\n' "$$header" "$$pins" > $(RUNTIME_LOCKS)/$1.txt
