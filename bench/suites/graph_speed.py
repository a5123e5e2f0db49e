"""From returns to groups, against the same recipes built from other libraries."""

from functools import partial

import numpy as np

import comove as cm
from bench import graph_peers as peers
from bench.graph_panels import RAGGED, real, simulated
from bench.harness import duration, peer_seconds, seconds, table

ROUNDS = 3
# Past this many stocks, the peers that form or decompose the whole matrix are far behind.
MOST_FOR_DENSE = 1000


def run():
    panels = [
        ("simulated", simulated(100)[0]),
        ("sp500_ragged, 2020 to 2021", real(RAGGED, "2020", "2021")),
        ("sp500_ragged, 2015 to 2019", real(RAGGED, "2015", "2019")),
        ("simulated", simulated(500, seed=11)[0]),
        ("sp500_wide", real("sp500_wide")),
        ("us_large_2013_2017", real("us_large_2013_2017")),
        ("simulated", simulated(3000)[0]),
    ]
    cases = [
        (f"{name}, {x.shape[1]:,} x {len(x):,}", np.ascontiguousarray(x)) for name, x in panels
    ]
    table(
        "Lewis's method, returns to groups",
        ["Stocks x days", "comove", "ARPACK on the returns", "From the correlation matrix"],
        ([case, *_lewis(x)] for case, x in cases),
    )
    table(
        "The default method, returns to groups",
        ["Stocks x days", "comove", "NumPy, SciPy and scikit-network"],
        ([case, *_side_by_side(x, "partial", [peers.partial_expert])] for case, x in cases),
    )


def _lewis(x):
    dense = [peers.lewis_expert_dense] if x.shape[1] < MOST_FOR_DENSE else []
    return _side_by_side(x, "truncated", [peers.lewis_expert], [peers.lewis_expert_gram, *dense])


def _side_by_side(x, method, *columns):
    """comove's time and each column's best peer's. Taking turns evens out a machine's drift."""
    rounds = [
        [
            seconds(lambda: cm.network(x, method).groups, 0.2),
            *(min(peer_seconds(partial(peer, x), 0.1) for peer in column) for column in columns),
        ]
        for _ in range(ROUNDS)
    ]
    ours, *theirs = np.min(rounds, axis=0)
    return [duration(ours), *(f"{duration(time)} ({time / ours:.2f}x)" for time in theirs)]
