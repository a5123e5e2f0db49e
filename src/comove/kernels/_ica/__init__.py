"""Kernels for JADE. The solvers reach the unchecked ones through the modules."""

from comove.kernels._ica import contrast as contrast
from comove.kernels._ica import stepping as stepping
from comove.kernels._ica.jacobi import joint_diagonalize
from comove.kernels._ica.tensor import cumulants

__all__ = ["cumulants", "joint_diagonalize"]
