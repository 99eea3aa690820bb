"""Build with `python setup.py build_ext --inplace`, where Hornbeam and Cython are installed."""

import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

import hornbeam as hb

simulate = Extension(
    "simulate",
    ["simulate.pyx"],
    language="c++",
    include_dirs=[hb.get_include()],
    extra_compile_args=["/std:c++17" if sys.platform == "win32" else "-std=c++17"],
)
setup(name="simulate", ext_modules=cythonize([simulate]))
