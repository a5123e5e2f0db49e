"""Which tickers a network shows, and on which side of each stock they go."""

import numpy as np

_ALL_WRITTEN = 120
_APART = (75, 42)  # pixels across and down between the written tickers of a larger network
_SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}


def choose(pixels: np.ndarray, merit: np.ndarray, everything: bool | None) -> np.ndarray:
    """Whether to write each ticker: all in a small network, or else those with room, by merit."""
    if everything is not None or len(pixels) <= _ALL_WRITTEN:
        return np.full(len(pixels), everything is not False)
    written, free = np.zeros(len(pixels), bool), np.ones(len(pixels), bool)
    for stock in np.argsort(-merit, kind="stable"):
        if free[stock]:
            written[stock] = True
            free &= (np.abs(pixels - pixels[stock]) > _APART).any(axis=1)
    return written


def sides(pixels: np.ndarray, letters: np.ndarray, size: float) -> np.ndarray:
    """For each ticker of so many ``letters``, the side where it covers least of the rest."""
    count, directions = len(pixels), np.array(list(_SIDES.values()))
    # Boxes as centres and half sizes: first the markers, then the labels once they are placed.
    centres, halves = np.r_[pixels, pixels], np.zeros((2 * count, 2))
    halves[:count] = size / 2
    chosen = np.zeros(count, int)
    for stock in np.tile(np.flatnonzero(letters), 2):  # The second pass sees every other label.
        half = np.array([3.6 * letters[stock] + 1, 6])
        options = pixels[stock] + directions * (half + size / 2 + 1)
        halves[count + stock] = 0
        # Only the boxes level with the stock, and then those beside it, can touch an option.
        reach = 2 * half + size / 2 + 1
        near = np.flatnonzero(np.abs(centres[:, 1] - pixels[stock, 1]) < reach[1] + halves[:, 1])
        near = near[np.abs(centres[near, 0] - pixels[stock, 0]) < reach[0] + halves[near, 0]]
        apart = np.abs(options[:, None] - centres[near])
        overlap = np.clip(half + halves[near] - apart, 0, 2 * halves[near])
        chosen[stock] = overlap.prod(axis=2).sum(axis=1).argmin()
        centres[count + stock], halves[count + stock] = options[chosen[stock]], half
    return np.array(list(_SIDES))[chosen]
