"""Plain NumPy twins of ``comove.kernels``, written to be read beside the papers."""

from comove.reference.graph import *  # noqa: F403
from comove.reference.ica import *  # noqa: F403
from comove.reference.panel import standardize as standardize
