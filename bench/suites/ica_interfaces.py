"""ICA through an array, a DataFrame and an estimator, on small, large and awkward shapes."""

from functools import partial

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import duration, peer_seconds, seconds, table
from bench.ica_peers import fastica, market
from comove.sklearn import JADE, Infomax

# Stocks, days and components.
SHAPES = [(3, 250, 3), (13, 777, 13), (37, 1531, 37), (45, 500, 45), (500, 1250, 30)]
SHAPES += [(5000, 250, 25), (7, 1_000_000, 7), (33, 100_003, 33)]


def run():
    columns = [
        "Stocks x days",
        "Components",
        "Method",
        "Array",
        "DataFrame",
        "Estimator",
        "FastICA",
    ]
    table("Each interface", columns, (row for shape in SHAPES for row in rows(*shape)))


def rows(stocks, days, k):
    x = market(stocks, days)
    dates = pd.date_range("1990", periods=days, freq="min")
    frame = pd.DataFrame(x, dates, [f"S{i}" for i in range(stocks)])
    theirs = peer_seconds(partial(fastica, x.astype(np.float32), k), 0.1)
    for method, estimator in (cm.jade, JADE), (cm.infomax, Infomax):
        calls = [
            *(lambda data=data, method=method: method(data, k).sources for data in (x, frame)),
            partial(estimator(k).fit_transform, x),
        ]
        times = [*(seconds(call, 0.2) for call in calls), theirs]
        yield f"{stocks:,} x {days:,}", k, estimator.__name__, *map(duration, times)
