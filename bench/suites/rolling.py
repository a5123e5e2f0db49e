"""Walk-forward refits against a hand-written loop, by worker count and by length; the estimator."""

import tempfile
import time
import warnings
from functools import partial

import joblib
import numpy as np
from community import community_louvain
from networkx import from_numpy_array
from scipy.stats import rankdata
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import comove as cm
from bench.harness import DATA, duration, log_returns, peak_megabytes, prices, ratio_table, table
from comove.sklearn import JADE

PANEL, WINDOW, STEP, COMPONENTS = "sp500_wide", 504, 21, 50


def partial_groups(returns):
    """comove's default network."""
    n = returns.shape[1]
    correlation = np.corrcoef(rankdata(returns, axis=0), rowvar=False)
    precision = np.linalg.inv(correlation + np.sqrt(n) / 2 * np.eye(n))
    affinity = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    np.fill_diagonal(affinity, np.nan)
    kept = affinity > np.maximum(np.nanquantile(affinity, 0.9, axis=1, keepdims=True), 0)
    graph = from_numpy_array(np.where(kept | kept.T, affinity, 0))
    return community_louvain.best_partition(graph, resolution=2, random_state=0)


def lewis_groups(returns):
    values, vectors = np.linalg.eigh(np.corrcoef(returns, rowvar=False))
    factors = vectors[:, -10:] / np.sqrt(values[-10:])
    factors /= np.linalg.norm(factors, axis=1, keepdims=True)
    affinity = factors @ factors.T
    affinity[affinity <= np.quantile(affinity, 0.9)] = 0
    np.fill_diagonal(affinity, 0)
    return community_louvain.best_partition(from_numpy_array(affinity), random_state=0)


def hand_loop(find_groups, step=STEP):
    """The fits and residuals alone: no cleaning, and no matching of one window to the next."""
    returns, found = log_returns(PANEL).to_numpy(), []
    for end in range(WINDOW, len(returns) + 1, step):
        past = returns[end - WINDOW : end]
        mean, deviation = past.mean(axis=0), past.std(axis=0)
        # This whitening is faster than FastICA's default.
        ica = FastICA(COMPONENTS, whiten_solver="eigh", random_state=0)
        ica.fit((past - mean) / deviation)
        later = (returns[end : end + STEP] - mean) / deviation
        residuals = (later - later @ ica.components_.T @ ica.mixing_.T) * deviation
        found.append((residuals, find_groups(past)))
    return found


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def refits(step=STEP, **options):
    return partial(cm.rolling, prices(PANEL), WINDOW, step, n_components=COMPONENTS, **options)


def against_the_loop(method):
    loop = partial(hand_loop, {"partial": partial_groups, "truncated": lewis_groups}[method])

    def on(threads, step):
        with threadpool_limits(threads):
            return once(partial(loop, step))

    # The loop is slow, so its better BLAS setting is chosen on a few windows.
    threads = min((None, 1), key=lambda threads: on(threads, 16 * STEP))
    theirs = on(threads, STEP)
    refits(1000)()
    for label, workers, target in ("one worker", 1, None), ("every core", None, 5):
        ours = once(refits(workers=workers, network={"method": method}))
        yield f"{method}, {label}", "FastICA + NumPy + python-louvain", theirs, ours, target


def by_workers():
    refits(1000)()
    one, two = np.min([[once(refits(workers=n)) for n in (1, 2)] for _ in range(3)], axis=0)
    yield "two threads", "one worker", one, two, 1.6
    with joblib.parallel_config(backend="loky"):
        for label in "two processes, started by the call", "two processes, already running":
            yield label, "one worker", one, once(refits(workers=2)), 1.6


def by_length(steps=(STEP, 2)):
    load = (
        "import pickle, time, warnings, comove as cm, pandas as pd\n"
        "warnings.simplefilter('ignore')\n"
        f"prices = pd.read_csv({str(DATA / PANEL)!r} + '.csv.gz', index_col=0, parse_dates=True)\n"
    )
    for step in steps:
        with tempfile.NamedTemporaryFile() as notes:
            peak = peak_megabytes(
                f"{load}start = time.perf_counter()\n"
                f"history = cm.rolling(prices, {WINDOW}, {step})\n"
                "took, buffers = time.perf_counter() - start, []\n"
                "size = len(pickle.dumps(history, 5, buffer_callback=buffers.append))\n"
                "size += sum(buffer.raw().nbytes for buffer in buffers)\n"
                f"print(len(history.as_of), took, size, file=open({notes.name!r}, 'w'), flush=True)"
            )
            count, took, size = map(float, notes.read().split())
        yield (
            int(count),
            duration(took),
            duration(took / count),
            f"{size / 1e6:.0f} MB",
            f"{peak:.0f} MB",
        )


def estimator_overhead():
    """The median difference over alternating calls, since it is far smaller than a fit's noise."""
    for stocks, days, count, repeats in (10, 1000, 10, 300), (28, 750, 28, 100), (457, 504, 5, 100):
        frame = log_returns(PANEL).iloc[-days:, :stocks]
        for label, data in ("array", frame.to_numpy()), ("DataFrame", frame):
            calls = partial(cm.jade, data, count), partial(JADE(count).fit, data)
            direct, wrapped = np.transpose([list(map(once, calls)) for _ in range(repeats)])
            added = np.median(wrapped - direct)
            yield (
                f"{stocks} x {days}, {label}",
                duration(np.median(direct)),
                duration(added),
                "1 ms",
            )


def run():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ratio_table(
            f"Monthly refits of both methods, {WINDOW}-day windows of {PANEL}",
            (row for method in ("partial", "truncated") for row in against_the_loop(method)),
        )
        ratio_table("The same refits by workers", by_workers())
        table(
            "Ten times the windows",
            ["Windows", "Time", "Each", "Output", "Peak memory"],
            by_length(),
        )
        table("The estimator", ["Case", "cm.jade", "JADE.fit adds", "Limit"], estimator_overhead())
