"""Kernels for JADE. The solvers reach the unchecked ones through the modules."""

from comove.kernels.ica import contrast as contrast
from comove.kernels.ica import stepping as stepping
from comove.kernels.ica.jacobi import joint_diagonalize
from comove.kernels.ica.tensor import cumulants

__all__ = ["cumulants", "joint_diagonalize"]
