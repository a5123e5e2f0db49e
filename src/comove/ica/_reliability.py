"""Whether a component would be found again in other days: split-half reliability.

Agreement between bootstrap samples flatters, because they share the very days that made a spike.
"""

from dataclasses import replace

import numpy as np

from comove.ica._fit import find_components
from comove.ica._options import Options
from comove.runtime._blas import serial_blas
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

RELIABLE = 0.7
_BLOCK_DAYS = 5


def split_half(
    series: np.ndarray, found: np.ndarray, options: Options, n_splits: int, seed: int
) -> np.ndarray:
    """Each component's lower match to the fits of two halves, averaged over random splits.

    A match is the absolute correlation, over the whole sample, of sources paired one to one.
    """
    from scipy.optimize import linear_sum_assignment

    k, days = found.shape
    if days < 4 * _BLOCK_DAYS:
        raise ValueError(f"reliability needs at least {4 * _BLOCK_DAYS} days, and there are {days}")
    blocks = np.arange(days) // _BLOCK_DAYS
    rng = np.random.default_rng(seed)
    splits = [(rng.permutation(blocks[-1] + 1) % 2 == 0)[blocks] for _ in range(n_splits)]
    serial = replace(options, workers=1, progress=False)

    def match(half: np.ndarray) -> np.ndarray:
        part = series[:, half]
        part -= part.mean(axis=1, keepdims=True)
        # A stock that barely trades may be flat in one half, and must not be scaled up from noise.
        deviation = np.maximum(part.std(axis=1), 1e-6)
        part /= deviation[:, None]
        sources = (find_components(part, serial)[0].unmixing / deviation) @ series
        agreement = np.abs(found @ sources.T) / (days * sources.std(axis=1))
        ours, theirs = linear_sum_assignment(agreement, maximize=True)
        progress.advance()
        return np.bincount(ours, agreement[ours, theirs], k)

    progress = Progress("Reliability", 2 * n_splits, options.progress)
    with serial_blas, progress, Team(options.workers) as team:
        matches = team.map(match, [half for split in splits for half in (split, ~split)])
    return np.reshape(matches, (n_splits, 2, k)).min(axis=1).mean(axis=0)
