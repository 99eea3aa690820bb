"""Builds the two extension modules; everything else is in pyproject.toml."""

import sys
from glob import glob

from Cython.Build import cythonize
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, setup

INCLUDE_DIRS = ["cpp", "cpp/include"]
HEADERS = sorted(glob("cpp/**/*.hpp", recursive=True))

if sys.platform == "win32":
    COMPILE, OPENMP_COMPILE, OPENMP_LINK = ["/O2", "/std:c++17"], ["/openmp"], []
else:
    # Fused multiply-adds would round differently on each instruction set.
    COMPILE = ["-O3", "-std=c++17", "-ffp-contract=off", "-fno-math-errno"]
    OPENMP_COMPILE = OPENMP_LINK = ["-fopenmp"]
    if sys.platform == "darwin":
        OPENMP_COMPILE, OPENMP_LINK = ["-Xpreprocessor", "-fopenmp"], ["-lomp"]

core = Pybind11Extension(
    "hornbeam._core",
    sorted(glob("cpp/*/*.cpp")),
    include_dirs=INCLUDE_DIRS,
    depends=HEADERS,
    extra_compile_args=COMPILE + OPENMP_COMPILE,
    extra_link_args=OPENMP_LINK,
)
buffers = Extension(
    "hornbeam._buffers",
    ["src/hornbeam/_buffers.pyx"],
    language="c++",
    include_dirs=INCLUDE_DIRS,
    depends=HEADERS,
    extra_compile_args=COMPILE,
)

ParallelCompile().install()
setup(ext_modules=[core, *cythonize([buffers], build_dir="build/cython")])
