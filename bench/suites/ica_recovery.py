"""How well Infomax, JADE, FastICA and Picard recover planted sources."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import comove as cm
from bench.harness import table
from bench.ica_peers import mixture, picard_unmixing


def two_modes(width):
    return lambda rng, shape: rng.choice([-1, 1], shape) + width * rng.normal(size=shape)


SOURCES = {
    "Uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "Laplace": lambda rng, shape: rng.laplace(size=shape),
    "Student t, 5 degrees": lambda rng, shape: rng.standard_t(5, shape),
    "Rare jumps": lambda rng, shape: rng.normal(size=shape) * (1 + 7 * (rng.random(shape) < 0.01)),
    "Half uniform, half Laplace": lambda rng, shape: np.where(
        np.arange(shape[1]) % 2, rng.uniform(-1, 1, shape), rng.laplace(size=shape)
    ),
    "Skewed: exponential": lambda rng, shape: rng.exponential(size=shape),
    "Mildly skewed: gamma, shape 8": lambda rng, shape: rng.gamma(8, size=shape),
    "Two modes, 4 deviations apart": two_modes(0.5),
    "Two modes, 7 deviations apart": two_modes(2 / 7),
    "Nearly Gaussian: t, 15 degrees": lambda rng, shape: rng.standard_t(15, shape),
    "Nearly Gaussian: triangular": lambda rng, shape: rng.triangular(-1, 0, 1, shape),
}
SHAPES = [(10, 1000), (20, 5000)]
MIXTURES = 20


def run():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        errors = {(name, *shape): mean_errors(name, *shape) for name in SOURCES for shape in SHAPES}
    ratios = [ours / min(others) for ours, *others in errors.values()]
    table(
        f"Minimum distance index (0 is perfect), mean of {MIXTURES} mixtures",
        ["Sources", "n x T", "Infomax", "JADE", "FastICA", "Picard", "Picard-O", "Over best other"],
        (
            [name, f"{n} x {days:,}", *(f"{error:.3f}" for error in row), f"{ratio:.2f}"]
            for ((name, n, days), row), ratio in zip(errors.items(), ratios, strict=True)
        ),
    )
    print(f"\nInfomax over the best other: mean {np.mean(ratios):.2f}, most {max(ratios):.2f}.")


def mean_errors(name, n, days):
    errors = []
    for seed in range(2027, 2027 + MIXTURES):
        x, mixing = mixture(n, days, seed, SOURCES[name])
        mixing = mixing * np.linalg.solve(mixing, x.T).std(axis=1)
        found = [cm.infomax(x, n).unmixing, cm.jade(x, n).unmixing]
        found += [FastICA(random_state=0).fit(x).components_]
        found += [picard_unmixing(x, orthogonal=orthogonal) for orthogonal in (False, True)]
        errors.append([distance(unmixing @ mixing) for unmixing in found])
    return np.mean(errors, axis=0)


def distance(gains):
    shares = gains**2 / (gains**2).sum(axis=1, keepdims=True)
    matched = shares[linear_sum_assignment(shares, maximize=True)].sum()
    return np.sqrt((len(gains) - matched) / (len(gains) - 1))
