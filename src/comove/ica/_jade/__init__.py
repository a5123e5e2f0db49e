"""JADE's solvers: the rotation that maximises the fourth-order contrast."""
