PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
UV_VERSION := 0.13.15
LAMBDA_PYTHON = $(BIN)/python infra/lambda_python.py

# With it, every process would compile every library anew, which takes seconds.
unexport PYTHONDONTWRITEBYTECODE
# It makes a first start quick. CI uses few of the libraries' modules, and compiles those as it goes.
PRECOMPILE := $(if $(CI),,--compile-bytecode)

.PHONY: run serve install check test lint lint-code bench docs lock dev tools

run: install
	@$(BIN)/dinah chat

serve: install
	@$(BIN)/dinah init
	@$(BIN)/dinah serve

install: .venv/.installed

check: lint-code .venv/plain/.installed
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4 --dist loadgroup --quiet $(PYTEST_FLAGS)

test: dev
	@$(MAKE) --no-print-directory --jobs 2 lint tools
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(PYTEST_FLAGS)

lint: lint-code .venv/sam/.installed
	.venv/sam/bin/cfn-lint template.yaml infra/*/template.yaml

lint-code: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: tools $(if $(DINAH_BENCH_LOCOMO),.venv/mem0/.installed)
	$(BIN)/python -m benchmarks $(BENCHMARKS)

# Rewrites the manual's generated tables.
docs: install
	$(BIN)/python -m infra.manual

dev: .venv/.dev-installed

# The emulator runs functions on its own interpreter, which therefore has to be Lambda's.
tools: dev .venv/sam/.installed .venv/plain/.installed
	@$(MAKE) --no-print-directory .venv/emulator/.installed \
		|| echo "The tests that need the AWS emulator will be skipped: see the message above."
	@$(BIN)/python -m infra.postgres >/dev/null || true
	@$(BIN)/python -m infra.chromium >/dev/null || true

# The Quran's package asks for these, but only its text files are read.
UNUSED_ON_LAMBDA = --no-emit-package numpy --no-emit-package rapidfuzz

# Versions already pinned stay, unless: make lock LOCK_FLAGS=--upgrade
COMPILE = $(UV) pip compile --quiet --universal --generate-hashes --no-annotate --custom-compile-command "make lock"
# An optional layer lies on top of the worker's, and holds only what that lacks.
NOT_THE_WORKERS = $$(sed -n 's/^\([a-z0-9-]*\)==.*/--no-emit-package \1/p' layers/worker/requirements.txt)
lock: $(UV)
	$(COMPILE) $(LOCK_FLAGS) --python-version 3.11 pyproject.toml --all-extras --group dev -o requirements/dev.txt
	$(COMPILE) --python-version 3.11 pyproject.toml -c requirements/dev.txt -o requirements/run.txt
	for layer in webhook maths; do \
		$(COMPILE) --python-version 3.12 --group $$layer -c requirements/dev.txt -o layers/$$layer/requirements.txt || exit; \
	done
	$(COMPILE) --python-version 3.12 --group worker $(UNUSED_ON_LAMBDA) -c requirements/dev.txt -o layers/worker/requirements.txt
	for layer in postgres pinecone mcp; do \
		$(COMPILE) --python-version 3.12 --group $$layer -c requirements/dev.txt $(NOT_THE_WORKERS) -o layers/$$layer/requirements.txt || exit; \
	done
	$(COMPILE) --python-version 3.12 --group relay -c requirements/dev.txt -o infra/relay/requirements.txt
	$(COMPILE) --python-version 3.12 --group browser-function -c requirements/dev.txt -o infra/browser/requirements.txt
	$(COMPILE) $(LOCK_FLAGS) --python-version 3.11 --group sam -o requirements/sam.txt
	$(COMPILE) $(LOCK_FLAGS) --python-version 3.12 --group emulator -o requirements/emulator.txt

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Dinah needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@echo "Setting up .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION) >&2

.venv/.installed: requirements/run.txt pyproject.toml | $(UV)
	@echo "Installing Dinah and its libraries" >&2
	@$(UV) pip install --quiet $(PRECOMPILE) --python .venv -r requirements/run.txt
	@$(UV) pip install --quiet --python .venv --no-deps --editable .
	@touch $@

.venv/.dev-installed: requirements/dev.txt .venv/.installed
	$(UV) pip install --quiet --python .venv -r $<
	@touch $@

# What `make install` gives a user, and nothing else. The tests run `dinah` from here.
.venv/plain/.installed: requirements/run.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet $(PRECOMPILE) --python $(@D) -r $<
	$(UV) pip install --quiet --python $(@D) --no-deps --editable .
	@touch $@

.venv/sam/.installed: requirements/sam.txt | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet $(PRECOMPILE) --python $(@D) -r $<
	@touch $@

.venv/emulator/.installed: requirements/emulator.txt | $(UV)
	python=$$($(LAMBDA_PYTHON)) && $(UV) venv --quiet --clear --python "$$python" $(@D)
	$(UV) pip install --quiet --python $(@D) -r $<
	@touch $@

.venv/mem0/.installed: | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --python $(@D) mem0ai==2.2.1
	@touch $@

# `sam build` calls these, with ARTIFACTS_DIR set.
build-CoreLayer: .venv/.installed # to check the operator's prompts
build-%: | $(UV)
	$(BIN)/python -m infra.build $* "$(ARTIFACTS_DIR)"
