"""The Python face of the C++ builder."""
