"""Climbing the likelihood of white sources over the rotations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from comove._backend import choose_backend
from comove._contracts.ica import Curvature, IcaKernels, Score, Slopes
from comove.ica._infomax.scores import BINS, KNEE, fit_scores
from comove.ica._optimizer.ascent import Ascent, optimizer_memory
from comove.ica._optimizer.start import LargeDays, fixed_point_start, momentum_start, some_days
from comove.ica._options import IterativeOptions, Solution
from comove.runtime._products import multiply
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

# The gradients at which the scores are fitted again. Then they stay, so that there is one
# objective to climb.
_REFITS = 4e-2, 2e-2
_FIRST_FIT_DAYS, _FIRST_BLUR = 8192, 0.05
_START_STEPS = 200
_SPIKY = 10  # the mean excess kurtosis from which the largest days are the best start


@dataclass(frozen=True)
class InfomaxOptions(IterativeOptions):
    """See :func:`comove.infomax`."""

    method: ClassVar[str] = "infomax"
    title: ClassVar[str] = "Infomax"

    def memory(self, n: int, days: int) -> float:
        return 8 * n * days + optimizer_memory(n, days)

    def rotate(self, white: np.ndarray, start: np.ndarray | None, team: Team) -> Solution:
        kernels = choose_backend(self.backend).ica
        with Progress(self.title, show=self.progress) as bar:
            likelihood = Likelihood(white, kernels, team)
            if start is None:
                large, spikes = likelihood.large, None
                if large.kurtosis > _SPIKY:
                    spikes = momentum_start(large, kernels, team)
                start = fixed_point_start(likelihood.series, _START_STEPS, kernels, team, spikes)
            # A sharp score would hold a source wherever the start had left it.
            likelihood.choose_scores(start, _FIRST_FIT_DAYS, _FIRST_BLUR)
            ascent = Ascent(self.max_iter, kernels, team, bar)
            for goal in _REFITS:
                before = ascent.steps
                start = ascent.approach(likelihood, start, goal)
                likelihood.choose_scores(start)
                if ascent.steps <= before + 1:
                    break
            top = ascent.climb(likelihood, start, self.tol)
        return Solution(top.rotation, None, top.stationarity <= self.tol, ascent.steps, "lbfgs")


class Likelihood:
    """The sources' mean log-likelihood, whose moments are ``-E[score_p(y_p) y_q]``."""

    relative = False
    score: Score
    radius: float

    def __init__(self, white: np.ndarray, kernels: IcaKernels, team: Team) -> None:
        self._white, self._kernels, self._team = white, kernels, team
        self.series = white.astype(np.float32)
        self.accuracy = min(0.15, max(0.02, 5 * len(white) / white.shape[1]))
        self.large = LargeDays.of(self.series)

    def choose_scores(self, rotation: np.ndarray, most_days: int = 0, blur: float = 0) -> None:
        """Fit each source's score at this rotation."""
        days = self.series.shape[1]
        series, at = some_days(self.series, most_days or days), rotation.astype(np.float32)
        counts = self._kernels.histograms(series, at, KNEE, BINS, self._team)
        self.score, information = fit_scores(counts, days, blur)
        # A score's features are about this wide, and a step must not jump over them.
        self.radius = min(0.3, 0.5 / information**0.5)

    def estimate(
        self, rotation: np.ndarray, curvature: bool
    ) -> tuple[np.ndarray, Curvature | None]:
        slopes: Slopes = "pairwise" if curvature else None
        sums = self._kernels.score_moments(self.series, rotation, self.score, slopes, self._team)
        if not curvature:
            return sums[0], None
        days = multiply(self.large.days, rotation.T, self._team)
        return sums[0], Curvature(sums[1], sums[0].diagonal().copy(), days, self.score)

    def evaluate(self, rotation: np.ndarray) -> np.ndarray:
        return self._kernels.score_moments(self._white, rotation, self.score, None, self._team)[0]
