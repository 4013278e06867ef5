PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup java test test-slow lint demo

setup: java .venv/installed
	@$(BIN)/poplink setup

java:
	@command -v java >/dev/null || [ -x "$$JAVA_HOME/bin/java" ] \
	  || { SUDO=$$([ "$$(id -u)" = 0 ] || echo sudo -n); \
	       { $$SUDO apt-get update && { $$SUDO apt-get install -y openjdk-17-jre-headless \
	           || $$SUDO apt-get install -y openjdk-21-jre-headless; }; } \
	       || $$SUDO dnf install -y java-21-openjdk-headless; } >/dev/null 2>&1 \
	  || { echo "Install Java 17 or 21 (such as openjdk-17-jre-headless), then run make again."; exit 1; }

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

test: setup
	$(BIN)/pytest -q

test-slow: setup
	$(BIN)/pytest -q -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: setup
	$(BIN)/poplink demo --out out/demo
