"""What the kernels for ICA and their twins share."""

from typing import Any

IcaKernels = Any
