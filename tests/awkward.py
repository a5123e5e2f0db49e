"""Arrays in the awkward forms that callers hand to kernels."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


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


@st.composite
def matrices(draw, rows, columns, bound=128.0):
    """Float64 matrices whose entries Hypothesis draws, so that ties, zeros and outliers occur.

    ``rows`` and ``columns`` are counts or strategies for them. A large one repeats 61 entries.
    """
    shape = [side if isinstance(side, int) else draw(side) for side in (rows, columns)]
    entries = st.floats(-bound, bound, width=32)
    drawn = draw(arrays(np.float64, min(61, shape[0] * shape[1]), elements=entries))
    return np.resize(drawn * (abs(drawn) > 1e-6), shape)


@st.composite
def noisy(draw, rows, columns, bound=8.0):
    """Drawn entries plus heavy-tailed noise, which gives them full rank."""
    drawn = draw(matrices(rows, columns, bound))
    return drawn + draw(generators).standard_t(5, drawn.shape)
