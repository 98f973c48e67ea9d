PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: serve release install

serve: install
	$(BIN)/featurebook serve

release: install
	$(BIN)/featurebook release --out release

install: .venv/installed

# The wheel is always reinstalled, since two builds can have one version number. Libraries' own
# tests are half of their source, so they are not compiled.
.venv/installed: vendor/requirements.txt autograder/settings.yml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet $(shell grep '^uv==' $<)
	$(INSTALL) --no-deps --reinstall-package featurebook --requirement $<
	$(BIN)/python -m featurebook.course.libraries > .venv/libraries.txt
	$(INSTALL) --requirement .venv/libraries.txt
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/|/debugpy/' .venv/lib || true
	touch $@
