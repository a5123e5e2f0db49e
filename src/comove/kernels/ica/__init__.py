"""Kernels for JADE."""

__all__: list[str] = []
