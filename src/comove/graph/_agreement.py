"""How far two partitions of the same stocks agree. Labels are whole numbers from 0."""

import numpy as np


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Hubert and Arabie's index: 1 for the same partition, and about 0 for unrelated ones."""
    both, in_first, in_second = (float(count.sum()) for count in _companions(first, second))
    chance = in_first * in_second / max(len(first) * (len(first) - 1), 1)
    most = (in_first + in_second) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def adjusted_rand_by_stock(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same index over the pairs that include each stock; 0 for a stock alone in both."""
    both, in_first, in_second = _companions(first, second)
    chance = in_first * in_second / (len(first) - 1)
    room = (in_first + in_second) / 2 - chance
    return np.divide(both - chance, room, out=np.zeros(len(first)), where=room > 0)


def _companions(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """How many others share each stock's group: in both partitions, in the first, in the second."""
    cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    return [np.bincount(labels)[labels] - 1 for labels in (cells, first, second)]
