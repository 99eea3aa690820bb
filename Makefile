# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# The folders are listed too, since removing a source changes nothing else.
NATIVE := setup.py $(shell find cpp -type d -o -name '*.[ch]pp') $(wildcard src/hornbeam/*.pyx src/hornbeam/*.pxd)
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
# The checks that are left out make the split kernels compile many times more slowly.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -g1 \
	-fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size

sanitize: $(VENV)/with-test $(SANITIZED)/emptied
	find $(SANITIZED) -name '*.py' -delete
	CC=gcc CXX=g++ CXXFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		$(BIN)/python setup.py --quiet build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	PYTHONPATH=$(SANITIZED)/lib ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(BIN)/python -m pytest --capture=sys -m "not unsanitized" --ignore=tests/export $(ARGS)

# setuptools notices neither new flags nor removed files.
$(SANITIZED)/emptied: Makefile $(NATIVE)
	rm -rf $(SANITIZED)
	mkdir -p $(SANITIZED)
	touch $@

fuzz: $(VENV)/with-test
	PATH="$(BIN):$$PATH" tests/fuzz/run.sh

clean:
	rm -rf $(VENV) build dist src/*.egg-info src/hornbeam/include src/hornbeam/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Builds the package in place, with the extra that the name of the file gives. That file bears the
# time at which the build began, so that an edit made meanwhile counts as newer.
$(VENV)/with-%: pyproject.toml $(NATIVE) | $(BIN)/python
	touch $@.begun
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	mv $@.begun $@
	@# The lint extra includes the test extra.
	$(if $(filter lint,$*),touch -r $@ $(VENV)/with-test)
