"""Choosing between the compiled kernels and their NumPy twins."""

from types import ModuleType

from comove import kernels, reference
from comove.runtime.checks import check_choice

_BACKENDS = {"native": kernels, "reference": reference}


def choose_backend(name: str) -> ModuleType:
    """``comove.kernels`` or ``comove.reference``, which offer the same functions."""
    return _BACKENDS[check_choice(name, "backend", _BACKENDS)]
