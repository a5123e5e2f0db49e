"""From returns to groups, against the same recipes built from other libraries."""

import numpy as np

import comove as cm
from bench import graph_peers as peers
from bench.graph_panels import real, simulated
from bench.harness import peer_seconds, ratio_table, seconds

EXPERT = "NumPy, SciPy, scikit-network"


def run():
    panels = [
        ("simulated", simulated(100)[0], 1),
        ("sp500_wide, two years", real("sp500_wide")[-504:], None),
        ("sp500_wide", real("sp500_wide"), 2),
        ("us_large_2013_2017", real("us_large_2013_2017"), 2),
        ("simulated", simulated(3000)[0], 2),
    ]
    cases = [
        (f"{name}, {x.shape[1]:,} x {len(x):,}", np.ascontiguousarray(x), target)
        for name, x, target in panels
    ]
    ratio_table("Lewis's method, returns to groups (stocks x days)", _truncated(cases))
    ratio_table("The default method, returns to groups (stocks x days)", _partial(cases))


def _truncated(cases):
    for case, x, target in cases:
        stacks = [peers.lewis_expert, *([peers.lewis_expert_dense] if x.shape[1] < 1000 else [])]
        theirs = min(peer_seconds(lambda f=stack, x=x: f(x), 0.25) for stack in stacks)
        ours = seconds(lambda x=x: cm.network(x, "truncated").groups)
        yield case, EXPERT, theirs, ours, target
        yield case, "NumPy, python-louvain", _plain_seconds(x), ours, None


def _plain_seconds(x):
    # Past a thousand stocks a run takes seconds, and BLAS's threads only help it.
    timer = peer_seconds if x.shape[1] < 1000 else seconds
    return timer(lambda: peers.lewis_plain(x), 0.1)


def _partial(cases):
    for case, x, target in cases:
        theirs = peer_seconds(lambda x=x: peers.partial_expert(x), 0.25)
        yield case, EXPERT, theirs, seconds(lambda x=x: cm.network(x).groups), target
