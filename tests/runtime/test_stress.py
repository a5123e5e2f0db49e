"""comove inside other people's concurrency, and over long runs."""

import gc
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info

import comove as cm


def returns(stocks, days, seed):
    rng = np.random.default_rng(seed)
    sectors = rng.normal(size=(days, 5))[:, np.arange(stocks) % 5]
    return sectors + rng.standard_t(5, (days, stocks))


def analyse(x):
    """Large enough that each call starts threads of its own."""
    fits = cm.jade(x, 30, workers=2), cm.jade(x[:300], 45, workers=2)
    groups = [cm.network(x, method=way, workers=2).groups for way in ("partial", "truncated")]
    return [*(fit.unmixing for fit in fits), *groups]


@pytest.fixture(scope="module")
def cases():
    panels = [returns(300, 700, seed) for seed in range(4)]
    return panels, [analyse(x) for x in panels]


def test_many_threads_at_once(cases):
    panels, expected = cases
    before = threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(analyse, 3 * panels)), 3 * expected)
    assert threadpool_info() == before


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_multiprocessing_workers_started_during_a_fit(cases, start):
    panels, expected = cases
    busy = threading.Thread(target=analyse, args=[panels[0]])
    busy.start()
    with multiprocessing.get_context(start).Pool(2) as pool:
        fits = pool.map_async(cm.jade, [x[:, :30] for x in panels]).get(60)
        networks = pool.map_async(cm.network, panels).get(60)
    busy.join()
    for x, fit, network, (_, _, groups, _) in zip(panels, fits, networks, expected, strict=True):
        np.testing.assert_array_equal(fit.sources, cm.jade(x[:, :30]).sources)
        np.testing.assert_array_equal(network.groups, groups)


def test_joblib_workers_with_read_only_memory_maps(cases):
    panels, expected = cases
    fits = Parallel(2, max_nbytes=0)(delayed(cm.jade)(x, 30) for x in panels)
    np.testing.assert_equal([fit.unmixing for fit in fits], [case[0] for case in expected])


def test_thousands_of_fits_leak_nothing():
    x, process = returns(40, 120, 0), psutil.Process()

    def resident_after(rounds):
        for _ in range(rounds):
            cm.jade(x, 8, solver="jacobi")
            cm.jade(x, 8, solver="lbfgs")
            cm.network(x)
            cm.network(x, method="truncated")
        gc.collect()
        return process.memory_info().rss

    threads, settled = threading.active_count(), resident_after(100)
    assert resident_after(800) - settled < 1_000_000
    assert threading.active_count() <= threads
