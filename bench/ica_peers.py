"""What a user could run in place of comove's ICA, and the inputs that both are given."""

import shutil
import subprocess
import tempfile
import warnings
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from sklearn.decomposition import FastICA

from bench.harness import prices

_R_TIMER = """
library(JADE)
a <- commandArgs(TRUE)
x <- matrix(readBin(a[1], "double", file.size(a[1]) / 8), ncol = as.integer(a[2]), byrow = TRUE)
times <- c()
while (sum(times) < 0.5) {
    start <- Sys.time()
    try(JADE(x), silent = TRUE)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""


def selections(stocks, days, count, seed=2027):
    """Random stocks over random spans of dates, from the real panels that are large enough."""
    rng = np.random.default_rng([seed, stocks, days])
    names = ["sp500_wide", "us_large_2013_2017", "tokyo_wide_1986_1989", "sp500_ragged_1999_2021"]
    panels = cycle([np.diff(np.log(prices(name).to_numpy()), axis=0) for name in names])
    for panel in islice(panels, 100 * count):
        if len(panel) < days:
            continue
        span = panel[rng.integers(len(panel) - days + 1) :][:days]
        complete = np.flatnonzero(span.std(axis=0) > 0)
        if len(complete) >= stocks:
            yield np.ascontiguousarray(span[:, rng.choice(complete, stocks, replace=False)])
            if not (count := count - 1):
                return
    raise ValueError(f"no real panel has {stocks} stocks over {days} days")


def mixture(sources, days, seed=0, draw=lambda rng, shape: rng.laplace(size=shape)):
    """Independent sources mixed at random, and the mixing matrix."""
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(sources, sources))
    return draw(rng, (days, sources)) @ mixing.T, mixing


def fastica(x, k=None):
    """scikit-learn's FastICA at its fastest, whether or not it converges. Give it float32."""
    with warnings.catch_warnings(action="ignore"):
        solver = "eigh" if len(x) > x.shape[1] else "svd"
        return FastICA(k, whiten_solver=solver, random_state=0).fit(x)


def picard_unmixing(x, *, orthogonal, **options):
    """Picard's unmixing matrix at a gradient of 1e-6, or after its 500 iterations."""
    from picard import picard

    with warnings.catch_warnings(action="ignore"):
        settings = {"ortho": orthogonal, "extended": True, "tol": 1e-6, "random_state": 0}
        whitening, rotation, _ = picard(x.T, **settings, **options)
    return rotation @ whitening


def gram_cumulants(x, block):
    """The tensor as a cache-blocked Gram product of the pair products, in NumPy."""
    days, n = x.shape
    series = np.ascontiguousarray((x - x.mean(axis=0)).T)
    i, j = np.tril_indices(n)
    fourth, products = np.zeros((len(i), len(i))), np.empty((len(i), block))
    for first in range(0, days, block):
        part = series[:, first : first + block]
        held = products[:, : part.shape[1]]
        for k in range(n):
            np.multiply(part[: k + 1], part[k], out=held[k * (k + 1) // 2 : (k + 1) * (k + 2) // 2])
        fourth += held @ held.T
    c = series @ series.T / days
    rows, columns = c[i], c[j]
    gaussian = np.outer(c[i, j], c[i, j]) + rows[:, i] * columns[:, j] + rows[:, j] * columns[:, i]
    return fourth / days - gaussian


@cache
def has_r_jade():
    command = ["Rscript", "-e", "library(JADE)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def r_jade_seconds(x):
    """R's own time for ``JADE(x)``, at its better thread setting."""
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "x.bin")
        script.write_text(_R_TIMER)
        x.tofile(data)
        command = ["Rscript", script, data, str(x.shape[1])]
        settings = [["env", "OPENBLAS_NUM_THREADS=1"], []]
        return min(float(subprocess.check_output(prefix + command)) for prefix in settings)


def market(stocks, days, seed=0):
    """Heavy-tailed returns with a few common factors, for shapes that no real panel has."""
    rng = np.random.default_rng([seed, stocks, days])
    factors = rng.standard_t(5, (days, 1 + stocks // 10))
    returns = rng.standard_t(5, (days, stocks))
    returns += factors @ rng.normal(0.3, 0.5, (factors.shape[1], stocks))
    return returns
