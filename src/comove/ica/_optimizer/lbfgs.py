"""What L-BFGS remembers of its steps, and the step that it proposes from them."""

import numpy as np

STEPS_KEPT = 10


class StepMemory:
    """L-BFGS, in the compact form of Byrd, Nocedal and Schnabel (1994).

    It keeps the last steps s, and the falls y in the slope that each one caused, in a ring.
    """

    def __init__(self, n: int) -> None:
        self._steps, self._falls = np.zeros((2, STEPS_KEPT, n * n), np.float32)
        self._bends = np.zeros(STEPS_KEPT, np.float32)
        # The inverse of R, where R_ij = s_i . y_j if step i is no newer than step j, and else 0.
        self._inverse = np.zeros((STEPS_KEPT, STEPS_KEPT), np.float32)
        self._slot = 0

    def forget(self) -> None:
        self._inverse[:] = 0

    def remember(self, step: np.ndarray, fall: np.ndarray) -> None:
        """Keep a step, unless the contrast curved upwards along it or it is lost in rounding."""
        step, fall = step.ravel(), fall.ravel()
        bend = step @ fall
        if bend <= 1e-25:
            return
        slot, inverse = self._slot, self._inverse
        inverse[slot] = inverse[:, slot] = 0
        inverse[:, slot] = inverse @ (self._steps @ fall) / -bend
        inverse[slot, slot] = 1 / bend
        self._steps[slot], self._falls[slot], self._bends[slot] = step, fall, bend
        self._slot = (slot + 1) % STEPS_KEPT

    def step(self, slopes: np.ndarray, stiffness: np.ndarray, radius: float) -> np.ndarray:
        """The next step, no angle above the radius; ``stiffness`` guesses minus the Hessian."""
        weights = self._inverse @ (self._steps @ slopes.ravel())
        step = (slopes.ravel() - weights @ self._falls) / stiffness.ravel()
        step += (self._bends * weights - self._falls @ step) @ self._inverse @ self._steps
        square = step.reshape(slopes.shape)
        square = square - square.T  # rounding must not leave it short of skew
        square *= radius / max(float(square.max()), 2 * radius)
        return square
