"""Force-directed positions for a network at several quantiles, from networkx."""

import networkx as nx
import numpy as np
from scipy import sparse

from comove.view._steps import Step, Steps

# Fruchterman and Reingold's method costs the square of the nodes, so only this many stocks feel
# the forces. Any others are set among their closest neighbours afterwards.
_ANCHORS = 480
_PAIR_VISITS = 5_000_000  # what the first layout may cost: few stocks can afford more rounds
_PULL, _GROUP_PULL, _GRAVITY = 4.0, 10.0, 0.3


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
        pulls = _pulls(steps[step])
        if step == home:
            found[step] = _group_centres(pulls, groups)[:, :dim] + scatter
        else:
            found[step] = found[step + np.sign(home - step)]
        found[step, anchors] = _relax(
            pulls[anchors][:, anchors],
            found[step, anchors],
            first_rounds if step == home else later_rounds,
        )
        if len(anchors) < count:
            _follow(found[step], pulls, anchors, scatter)
    found -= (found.max(axis=1, keepdims=True) + found.min(axis=1, keepdims=True)) / 2
    return found / np.abs(found).max(axis=1, keepdims=True)


def _pulls(step: Step) -> sparse.csr_array:
    """Each edge's pull: its weight beside its two ends' strongest, and more within a group."""
    edges, degrees = step.weights, np.diff(step.weights.indptr)
    row, col = np.arange(len(degrees)).repeat(degrees), edges.indices.astype(np.intp)
    strongest = edges.max(axis=1).toarray().ravel()
    pull = edges.data / strongest[row] + edges.data / strongest[col]
    # Few stocks part into groups by themselves, and need the room for their labels.
    extra = np.clip(len(step.groups) / 100, 1.5, _GROUP_PULL)
    np.multiply(pull, extra, out=pull, where=step.groups[row] == step.groups[col])
    # Sharing out each stock's pull keeps a clique from collapsing into a knot.
    total = np.bincount(row, pull)
    pull /= np.sqrt(total[row] * total[col])
    return sparse.csr_array((pull, edges.indices, edges.indptr), edges.shape)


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
    flat = nx.rescale_layout(_relax(sparse.csr_array(between), start[:, :2], 50), 0.6)
    widest_across = np.linalg.eigh(flat.T @ flat)[1][:, ::-1]
    return np.c_[flat @ widest_across, 0.3 * start[:, 2]][label]


def _relax(pulls: sparse.csr_array, start: np.ndarray, rounds: int) -> np.ndarray:
    count = len(start)
    graph = nx.from_scipy_sparse_array(sparse.triu(pulls) * (_PULL * count / (pulls.sum() or 1)))
    # A fixed hub tied weakly to every node keeps loose stocks from drifting out of the picture.
    graph.add_weighted_edges_from((count, node, _GRAVITY) for node in range(count))
    positions = nx.spring_layout(
        graph,
        k=count**-0.5,
        pos=dict(enumerate([*start, start.mean(axis=0)])),
        fixed=[count],
        iterations=rounds,
        dim=start.shape[1],
        seed=0,
    )
    return np.array([positions[node] for node in range(count)])


def _follow(
    positions: np.ndarray, pulls: sparse.csr_array, anchors: np.ndarray, scatter: np.ndarray
) -> None:
    """Move each stock that is no anchor close to the anchors that pull it hardest."""
    near = pulls[:, anchors].power(6)
    total = near.sum(axis=1)
    total[anchors] = 0
    moved = np.flatnonzero(total)
    positions[moved] = near[moved] @ positions[anchors] / total[moved, None] + scatter[moved]
