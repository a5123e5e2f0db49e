"""Where the optimiser starts. On returns, most components end near one of the largest days."""

from functools import partial
from types import ModuleType

import numpy as np

from comove.ica._optimizer.rotations import nearest_rotation
from comove.runtime._products import multiply
from comove.runtime._threads import Team

_DAYS_PER_COMPONENT = 10
_STEPS = 12
_MOMENTUM = 0.6


def cold_start(white: np.ndarray, refine: bool, backend: ModuleType, team: Team) -> np.ndarray:
    """The rotation nearest to the n largest days.

    ``refine`` then raises the large days' fourth powers, in steps far cheaper than exact ones.
    """
    n, length = white.shape
    norms = np.einsum("it,it->t", white, white)
    count = min(length, _DAYS_PER_COMPONENT * n)
    largest = np.argpartition(norms, -count)[-count:]
    largest = largest[np.argsort(-norms[largest], kind="stable")]
    days = white.T[largest].astype(np.float32)
    weights = (norms[largest] / length).astype(np.float32)
    rotation = nearest_rotation(days[:n] * weights[:n, None])
    nothing = np.zeros_like(days)

    def overlaps(rotation: np.ndarray) -> np.ndarray:
        sources = multiply(days, rotation.T, team)
        return multiply(backend.contrast.weigh_cubes(sources, weights, nothing).T, sources, team)

    velocity = np.zeros_like(rotation)
    for _ in range(_STEPS if refine else 0):
        backend.stepping.push_velocity(velocity, overlaps(rotation), _MOMENTUM)
        rotation = backend.stepping.turned(rotation, velocity, partial(multiply, team=team))
    return rotation.astype(np.float64)
