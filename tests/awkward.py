"""Arrays in the awkward forms that callers hand to kernels."""

import numpy as np
from hypothesis import strategies as st


def _read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def _strided(array):
    wide = np.zeros([2 * size for size in array.shape], array.dtype)
    view = wide[(slice(None, None, 2),) * array.ndim]
    view[...] = array
    return view


def _reversed(array):
    return np.flip(np.flip(array).copy())


def _float32(array):
    return array.astype(np.float32)


forms = st.sampled_from(
    [np.ascontiguousarray, np.asfortranarray, _read_only, _strided, _reversed, _float32]
)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
worker_counts = st.sampled_from([1, 2, 3, 5])
