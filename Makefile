PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo serve test lint format

demo: .venv/installed
	@$(BIN)/scalewright demo $(if $(PORT),--port $(PORT))

serve: .venv/installed
	@$(BIN)/scalewright serve $(if $(PORT),--port $(PORT))

test: .venv/installed-test
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-lint .venv/installed-baselines
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SCALEWRIGHT_HOME=.venv/home $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/installed-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	@echo "Installing Scalewright into .venv…"
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$*]'
	touch $@
