name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build # The wheel is built from the sdist, which shows that to be complete.
      - uses: actions/upload-artifact@v5
        with:
          name: sdist
          path: dist/*.tar.gz

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os:
          - ubuntu-latest
          - ubuntu-24.04-arm
          - macos-latest
          - macos-15-intel
          - windows-latest
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      # auditwheel and delvewheel copy the compiler's OpenMP runtime into the wheel. Apple's has
      # none, and Homebrew's would raise the minimum macOS, so take the one that scikit-learn ships.
      - if: runner.os == 'macOS'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-root-path: ${{ runner.temp }}/mamba
          environment-name: libomp
          create-args: --channel conda-forge llvm-openmp=11.1.0
          init-shell: none
      - uses: pypa/cibuildwheel@v4.2.0
        env:
          LIBOMP_PREFIX: ${{ runner.temp }}/mamba/envs/libomp
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
