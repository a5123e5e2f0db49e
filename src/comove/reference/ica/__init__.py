"""Kernels for JADE. The solvers reach the unchecked ones through the modules."""

from comove.reference.ica import contrast as contrast
from comove.reference.ica import stepping as stepping
from comove.reference.ica.jacobi import joint_diagonalize
from comove.reference.ica.tensor import cumulants

__all__ = ["cumulants", "joint_diagonalize"]
