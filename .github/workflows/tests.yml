name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    # Python 3.11 gets scikit-learn 1.9, and later versions get the newest.
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    runs-on: ubuntu-latest
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run

  clang-without-openmp:
    runs-on: ubuntu-latest
    env:
      CC: clang
      CXX: clang++
      HORNBEAM_OPENMP: "0"
    steps:
      - uses: actions/checkout@v5
      - run: make test ARGS="tests/data tests/growth tests/model"
