"""Bindings for the kernels in csrc/graph."""
