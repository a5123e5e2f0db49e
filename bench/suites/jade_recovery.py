"""How well JADE, FastICA and Picard recover planted sources."""

import warnings

import numpy as np
from picard import picard
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

import comove as cm
from bench.harness import table
from bench.ica_peers import fastica, mixture

SOURCES = {
    "uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "Laplace": lambda rng, shape: rng.laplace(size=shape),
    "Student t, 5 degrees": lambda rng, shape: rng.standard_t(5, shape),
    "rare jumps": lambda rng, shape: rng.normal(size=shape) * (1 + 7 * (rng.random(shape) < 0.01)),
    "half uniform, half Laplace": lambda rng, shape: np.where(
        np.arange(shape[1]) % 2, rng.uniform(-1, 1, shape), rng.laplace(size=shape)
    ),
}


def run():
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = (row(name, n, days) for name in SOURCES for n, days in [(10, 1000), (20, 5000)])
        title = "Minimum distance index (0 is perfect), mean of 10 mixtures"
        table(title, ["Sources", "n x T", "JADE", "FastICA", "Picard"], rows)


def row(name, n, days):
    scores = []
    for seed in range(10):
        x, mixing = mixture(n, days, seed, SOURCES[name])
        mixing = mixing * np.linalg.solve(mixing, x.T).std(axis=1)
        whitening, rotation, _ = picard(x.T, ortho=False, extended=True, random_state=0)
        found = cm.jade(x, n).unmixing, fastica(x).components_, rotation @ whitening
        scores.append([distance(unmixing @ mixing) for unmixing in found])
    return name, f"{n} x {days:,}", *(f"{score:.3f}" for score in np.mean(scores, axis=0))


def distance(gains):
    shares = gains**2 / (gains**2).sum(axis=1, keepdims=True)
    matched = shares[linear_sum_assignment(shares, maximize=True)].sum()
    return np.sqrt((len(gains) - matched) / (len(gains) - 1))
