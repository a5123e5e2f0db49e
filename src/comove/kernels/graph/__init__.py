"""Kernels for networks."""

__all__: list[str] = []
