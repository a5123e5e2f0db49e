"""Bindings for the kernels in csrc/ica."""
