PYTHON ?= python3
# Tests that drive a real program are often asleep, so two cores can carry four at a time.
JOBS ?= 4
BIN := .venv/bin
LOCK := requirements-lock.txt
LOWEST := .venv/lowest
INSTALL := $(BIN)/uv pip install --quiet
TOGETHER := --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder

# Without bytecode, each process that a test or a benchmark starts would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE
# As pip does, trust the machine's certificates.
export UV_SYSTEM_CERTS ?= true

.PHONY: demo demo-agent test test-agents lint bench docs setup programs system-packages drivers apps lock check-lock test-offline test-lowest

demo: .venv/.base
	@$(BIN)/python -m costmodel._install browser
	$(BIN)/costmodel replay demo --driver browser --think 1.25 --wait none --wait fixed:2 --wait arc --wait settle --wait until

demo-agent: .venv/.dev
	@$(BIN)/python -m costmodel._install browser
	$(BIN)/python -m examples.profile_agent $(ARGS)

test: setup
	$(BIN)/pytest -m "not timing and not agents" $(TOGETHER)
	$(BIN)/pytest -m timing

# AGENTS chooses among them, as in AGENTS="claude-code codex".
test-agents: .venv/.dev
	@$(BIN)/python -m costmodel._install browser
	@$(BIN)/python -m tools.install_agents $(AGENTS)
	COSTMODEL_AGENTS="$(or $(AGENTS),all)" $(BIN)/pytest -m agents tests/agent/real

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/.dev
	$(BIN)/python -m tools.make_schemas
	$(BIN)/python -m tools.make_reference

setup: programs .venv/.compiled

# The drivers come first, since they may install npm. With --jobs, the other two are installed side by side.
programs: system-packages apps

drivers: .venv/.dev
	@$(BIN)/python tools/install_drivers.py

system-packages: drivers
	@$(BIN)/python -m costmodel._install browser desktop

apps: drivers
	@$(BIN)/python tools/install_apps.py django-add tiddlywiki-search datasette-query jupyterlab-console node-red-flows

lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" --output-file $(LOCK) $(if $(UPGRADE),--upgrade)

# A plain install must need no compiler on the systems that CI does not run on.
check-lock: | $(BIN)/uv
	for platform in aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc; do \
		$(BIN)/uv pip compile pyproject.toml --quiet --constraints $(LOCK) --only-binary :all: \
			--python-platform $$platform > /dev/null || exit 1; \
	done

test-offline: setup
	unshare --map-root-user --net sh -c 'ip link set lo up && $(MAKE) test'

test-lowest: programs
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(INSTALL) --python $(LOWEST) --resolution lowest-direct --all-extras --requirements pyproject.toml --editable .
	$(LOWEST)/bin/pytest -m "not live and not timing and not agents" $(TOGETHER)
	$(LOWEST)/bin/costmodel replay demo --wait arc --wait until --think 0.5

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "costmodel needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint $(LOCK) uv

.venv/.base: pyproject.toml $(LOCK) | $(BIN)/uv
	@echo "Installing costmodel and its Python dependencies in .venv"
	@$(INSTALL) --python .venv --constraints $(LOCK) --editable .
	@touch $@

.venv/.dev: pyproject.toml $(LOCK) | $(BIN)/uv
	@echo "Installing costmodel, its extras and the test tools in .venv"
	@$(INSTALL) --python .venv --constraints $(LOCK) --editable '.[dev]'
	@touch $@ .venv/.base

# So that no test or benchmark pays for being the first to import a package. Some packages hold files that do not
# compile and are never imported, which is no failure.
.venv/.compiled: .venv/.dev
	@$(BIN)/python -m compileall -qq -x '/(tests|mypyc?|jedi|pip|setuptools)/' costmodel .venv/lib || true
	@touch $@
