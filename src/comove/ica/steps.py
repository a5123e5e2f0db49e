"""What L-BFGS remembers of its last steps, in the compact form of Byrd, Nocedal and Schnabel."""

import numpy as np

STEPS_KEPT = 10


class StepMemory:
    """Steps s, and the falls y in the slope that each one caused, in a ring."""

    def __init__(self, size: int) -> None:
        self._steps, self._falls = np.zeros((2, STEPS_KEPT, size))
        self._bends = np.zeros(STEPS_KEPT)
        # The inverse of R, where R_ij = s_i . y_j if step i is no newer than step j, and else 0.
        self._inverse = np.zeros((STEPS_KEPT, STEPS_KEPT))
        self._slot = 0

    def __bool__(self) -> bool:
        return bool(self._inverse.any())

    def forget(self) -> None:
        self._inverse[:] = 0

    def remember(self, step: np.ndarray, fall: np.ndarray) -> None:
        """Keep a step, unless the contrast curved upwards along it."""
        bend = step @ fall
        if bend <= 0:
            return
        slot, inverse = self._slot, self._inverse
        inverse[slot] = inverse[:, slot] = 0
        inverse[:, slot] = inverse @ (self._steps @ fall) / -bend
        inverse[slot, slot] = 1 / bend
        self._steps[slot], self._falls[slot], self._bends[slot] = step, fall, bend
        self._slot = (slot + 1) % STEPS_KEPT

    def direction(self, slopes: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
        """The quasi-Newton step, where ``stiffness`` is the first guess at minus the Hessian."""
        weights = self._inverse @ (self._steps @ slopes)
        guess = (slopes - weights @ self._falls) / stiffness
        return guess + (self._bends * weights - self._falls @ guess) @ self._inverse @ self._steps
