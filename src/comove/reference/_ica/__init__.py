"""Kernels for JADE. The solvers reach the unchecked ones through the modules."""

from comove.reference._ica import contrast as contrast
from comove.reference._ica import stepping as stepping
from comove.reference._ica.jacobi import joint_diagonalize
from comove.reference._ica.tensor import cumulants

__all__ = ["cumulants", "joint_diagonalize"]
