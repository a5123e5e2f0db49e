"""Where a network's stocks are drawn, and where their names are written."""

import numpy as np
from scipy import sparse

from comove.view._steps import Steps

# Fruchterman and Reingold's method costs the square of the nodes, so only this many stocks feel
# the forces. Any others are set among their closest neighbours afterwards.
_ANCHORS = 480
_PAIR_VISITS = 8_000_000  # what the first layout may cost: few stocks can afford more rounds
_PULL, _GRAVITY = 4.0, 0.3
_HALF_WIDTH = 570  # pixels of a desktop's picture
_SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}


def arrange(walk: Steps, dim: int) -> np.ndarray:
    """Positions that span [-1, 1] on each axis, steps x stocks x dim.

    The home step is laid out first, and every other starts from its neighbour's positions.
    """
    steps, home = walk.steps, walk.home
    groups = steps[home].groups
    count = len(groups)
    spaced = np.linspace(0, count - 1, min(count, _ANCHORS)).round().astype(int)
    anchors = np.sort(groups.argsort(kind="stable")[spaced])
    scatter = np.random.default_rng(0).normal(0, 0.02, (count, dim))
    found = np.empty((len(steps), count, dim))
    first_rounds = int(np.clip(_PAIR_VISITS // len(anchors) ** 2, 24, 150))
    later_rounds = max(first_rounds // 8, 8)  # enough for the new edges, too few to lose the shape
    for step in sorted(range(len(steps)), key=lambda step: abs(step - home)):
        pulls = steps[step].pulls
        if step == home:
            found[step] = _group_centres(pulls, groups)[:, :dim] + scatter
        else:
            found[step] = found[step + np.sign(home - step)]
        near = pulls if len(anchors) == count else pulls[:, anchors]
        found[step, anchors] = _relax(
            near[anchors].toarray(),
            found[step, anchors],
            first_rounds if step == home else later_rounds,
        )
        if len(anchors) < count:
            _follow(found[step], near, anchors, scatter)
    found -= (found.max(axis=1, keepdims=True) + found.min(axis=1, keepdims=True)) / 2
    return found / np.abs(found).max(axis=1, keepdims=True)


def with_room(centres: np.ndarray, halves: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Which boxes to draw so that none overlap, taking them by merit."""
    drawn, free = np.zeros(len(centres), bool), np.ones(len(centres), bool)
    for box in np.argsort(-merit, kind="stable"):
        if free[box]:
            drawn[box] = True
            free &= (np.abs(centres - centres[box]) > halves + halves[box]).any(axis=1)
    return drawn


def sides(pixels: np.ndarray, widths: np.ndarray, size: float) -> np.ndarray:
    """For each label of so many pixels, the side of its stock where it covers least of the rest."""
    written, directions = np.flatnonzero(widths), np.array(list(_SIDES.values()))
    halves = np.c_[widths[written] / 2 + 1, np.full(len(written), 6)]
    options = pixels[written, None] + directions * (halves[:, None] + size / 2 + 1)
    beyond = (np.abs(options[..., 0]) + halves[:, :1] - _HALF_WIDTH).clip(0)

    def covered(label: int, centres: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
        apart = np.abs(options[label][:, None] - centres)
        overlap = np.minimum(np.maximum(halves[label] + sizes - apart, 0), 2 * sizes)
        return (overlap[..., 0] * overlap[..., 1]).sum(axis=1)

    chosen, placed = np.zeros(len(pixels), int), np.full((len(written), 2), np.inf)
    for label, stock in enumerate(written):
        near = pixels[np.abs(pixels[:, 1] - pixels[stock, 1]) < 13 + size]
        cost = covered(label, near, size / 2) + covered(label, placed, halves)
        side = (cost + 1e3 * beyond[label]).argmin()
        chosen[stock], placed[label] = side, options[label, side]
    return np.array(list(_SIDES))[chosen]


def _group_centres(pulls: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """A start that needs few rounds: each stock at its group's place in a layout of the groups.

    That layout is flat, with depth added, so the 3D view opens on the 2D view's arrangement.
    """
    # Among very many groups, some share a place, so that this layout stays small too.
    _, label, sizes = np.unique(groups % (_ANCHORS - 1), return_inverse=True, return_counts=True)
    members = sparse.csr_array((1 / sizes[label], (np.arange(len(label)), label)))
    between = (members.T @ pulls @ members).toarray()
    np.fill_diagonal(between, 0)
    start = np.random.default_rng(0).random((len(sizes), 3))
    flat = _relax(between, start[:, :2], 50)
    flat *= 0.6 / (np.abs(flat).max() or 1)
    widest_across = np.linalg.eigh(flat.T @ flat)[1][:, ::-1]
    return np.c_[flat @ widest_across, 0.3 * start[:, 2]][label]


def _relax(pulls: np.ndarray, start: np.ndarray, rounds: int) -> np.ndarray:
    """Fruchterman and Reingold's rounds: all nodes repel by k^2 / d, and edges pull by d^2 / k.

    Each round is two matrix products. networkx's forms every difference of positions instead,
    which takes over twenty times as long.
    """
    count, k = len(start), len(start) ** -0.5
    pulls = (pulls * (2 * _PULL * count / (pulls.sum() or 1) / k)).astype(np.float32)
    x, ones = (start - start.mean(axis=0)).astype(np.float32), np.ones((count, 1), np.float32)
    for step in np.linspace(0.1 * np.ptp(x, axis=0).max(), 0, rounds, endpoint=False).tolist():
        norms = np.vecdot(x, x)[:, None]
        squares = np.hstack([-2 * x, norms + 1e-4, ones]) @ np.hstack([x, ones, norms]).T
        strength = np.sqrt(squares)
        strength *= pulls
        np.subtract(np.divide(k * k, squares, out=squares), strength, out=strength)
        sums = strength @ np.hstack([x, ones])
        # A weak pull to the centre keeps loose stocks from drifting out of the picture.
        force = x * (sums[:, -1:] - _GRAVITY / k * np.sqrt(norms)) - sums[:, :-1]
        x += force * (step / np.maximum(np.sqrt(np.vecdot(force, force)), 0.01))[:, None]
    return x.astype(np.float64)


def _follow(
    positions: np.ndarray, near: sparse.csr_array, anchors: np.ndarray, scatter: np.ndarray
) -> None:
    """Move each stock that is no anchor close to the anchors that pull it hardest."""
    near = near.power(6)
    total = near.sum(axis=1)
    total[anchors] = 0
    moved = np.flatnonzero(total)
    positions[moved] = near[moved] @ positions[anchors] / total[moved, None] + scatter[moved]
