"""The compiled back end: arrays in, arrays out. ``comove.reference`` has a twin of each kernel."""

from comove.kernels._dispatch import instruction_set as instruction_set
from comove.kernels._dispatch import instruction_sets as instruction_sets
from comove.kernels._dispatch import use_instruction_set as use_instruction_set
from comove.kernels.graph import *  # noqa: F403
from comove.kernels.ica import *  # noqa: F403
from comove.kernels.panel import standardize as standardize
