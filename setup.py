"""Builds the two extension modules; everything else is in pyproject.toml.

HORNBEAM_OPENMP=0 builds without OpenMP, so that all work runs on one thread. On macOS, whose
compiler has no OpenMP runtime, LIBOMP_PREFIX says where one is if Homebrew's is not to be used.
"""

import os
import shutil
import sys
import warnings
from glob import glob

from Cython.Build import cythonize
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, setup

INCLUDE_DIRS = ["cpp", "cpp/include"]
HEADERS = sorted(glob("cpp/**/*.hpp", recursive=True))
HOMEBREW_LIBOMP = ["/opt/homebrew/opt/libomp", "/usr/local/opt/libomp"]

if sys.platform == "win32":
    # Left to itself, MSVC keeps its old rules for lambdas and reads sources in the local code page.
    COMPILE = ["/O2", "/std:c++17", "/permissive-", "/utf-8"]
else:
    # Fused multiply-adds would round differently on each instruction set.
    COMPILE = ["-O3", "-std=c++17", "-ffp-contract=off", "-fno-math-errno"]
if sys.platform == "darwin":
    # Python's own minimum can be older than std::filesystem.
    COMPILE.append("-mmacosx-version-min=12.0")


def openmp_flags():
    """The flags for the compiler, and those for the linker."""
    if os.environ.get("HORNBEAM_OPENMP") == "0":
        return [], []
    if sys.platform == "win32":
        return ["/openmp"], []
    if sys.platform != "darwin":
        return ["-fopenmp"], ["-fopenmp"]
    prefix = os.environ.get("LIBOMP_PREFIX") or next(filter(os.path.isdir, HOMEBREW_LIBOMP), None)
    if prefix is None:
        warnings.warn("Building for one thread: `brew install libomp` adds OpenMP.", stacklevel=1)
        return [], []
    link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lomp"]
    return ["-Xpreprocessor", "-fopenmp", f"-I{prefix}/include"], link


openmp_compile, openmp_link = openmp_flags()
core = Pybind11Extension(
    "hornbeam._core",
    sorted(glob("cpp/*/*.cpp")),
    include_dirs=INCLUDE_DIRS,
    depends=HEADERS,
    extra_compile_args=COMPILE + openmp_compile,
    extra_link_args=openmp_link,
)
buffers = Extension(
    "hornbeam._buffers",
    ["src/hornbeam/_buffers.pyx"],
    language="c++",
    include_dirs=INCLUDE_DIRS,
    depends=HEADERS,
    extra_compile_args=COMPILE,
)

# `hornbeam.get_include()` finds the headers inside the package, however that was installed.
shutil.rmtree("src/hornbeam/include", ignore_errors=True)
shutil.copytree("cpp/include", "src/hornbeam/include")

ParallelCompile().install()
setup(ext_modules=[core, *cythonize([buffers], build_dir="build/cython")])
