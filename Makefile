# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
NATIVE := setup.py $(shell find cpp src -name '*.[ch]pp' -o -name '*.pyx' -o -name '*.pxd' | grep -v ^src/hornbeam/include)
CPP := $(shell find cpp examples tests -name '*.[ch]pp')

.PHONY: demo test lint sanitize fuzz clean

demo: $(VENV)/with-examples
	$(BIN)/python examples/demo.py

test: $(VENV)/with-test
	$(BIN)/python -m pytest $(ARGS)

WARNINGS = -std=c++17 -fsyntax-only -Wall -Wextra -Werror -Icpp -Icpp/include \
	$(subst -I,-isystem ,$(shell $(BIN)/python -m pybind11 --includes)) $(wildcard cpp/*/*.cpp)

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	g++ -fopenmp $(WARNINGS)
	clang++ $(WARNINGS)

# Python itself is not instrumented, so the runtime is preloaded, and it is not asked about leaks.
# The tests of exports start browsers and databases, which would inherit it.
SANITIZED := $(abspath build/sanitized)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -g1

sanitize: $(VENV)/with-test
	CC=gcc CXX=g++ CXXFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		$(BIN)/python setup.py --quiet build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	PYTHONPATH=$(SANITIZED)/lib ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(BIN)/python -m pytest --capture=sys -m "not unsanitized" --ignore=tests/export $(ARGS)

fuzz: $(VENV)/with-test
	PATH="$(BIN):$$PATH" tests/fuzz/run.sh

clean:
	rm -rf $(VENV) build dist src/*.egg-info src/hornbeam/include src/hornbeam/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Builds the package in place, with the extra that the name of the file gives.
$(VENV)/with-%: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
