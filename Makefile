PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup run test test-fleet lint protos

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# VIDEO goes by way of the environment, so that the shell never parses a file name.
run: export CABIN_VIDEO := $(value VIDEO)
run: setup
	@$(BIN)/cabinscope demo $${CABIN_VIDEO:+-- "$$CABIN_VIDEO"}

test: setup
	$(BIN)/pytest -m 'not fleet'

test-fleet: setup
	$(BIN)/pytest -m fleet

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

protos: setup
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc --proto_path=protos \
		--python_out=protos --mypy_out=quiet:protos protos/cabinscope_protos/*/*.proto
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc --proto_path=protos \
		--grpc_python_out=protos --mypy_grpc_out=quiet:protos $$(grep -l '^service' protos/cabinscope_protos/*/*.proto)
