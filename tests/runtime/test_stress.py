"""comove inside other people's concurrency, and over long runs."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info

import comove as cm

forks = pytest.mark.skipif(
    not hasattr(os, "fork")
    or any(pool.get("threading_layer") in ("openmp", "intel") for pool in threadpool_info()),
    reason="needs fork, and a BLAS without OpenMP, whose own locks a child can inherit",
)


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


@pytest.mark.slow
def test_many_threads_at_once(cases):
    panels, expected = cases
    before = threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(analyse, 3 * panels)), 3 * expected)
    assert threadpool_info() == before


@pytest.mark.slow
@pytest.mark.parametrize("start", [pytest.param("fork", marks=forks), "spawn"])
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


@pytest.mark.slow
def test_joblib_workers_with_read_only_memory_maps(cases):
    panels, expected = cases
    fits = Parallel(2, max_nbytes=0)(delayed(cm.jade)(x, 30) for x in panels)
    np.testing.assert_equal([fit.unmixing for fit in fits], [case[0] for case in expected])


FORKS = """
import os, signal, threading, time, warnings
import numpy as np, comove as cm
from threadpoolctl import threadpool_info, threadpool_limits

warnings.simplefilter("ignore", DeprecationWarning)
x = np.random.default_rng(0).laplace(size=(300, 150))

def analyse():
    net, ica = cm.network(x, workers=2), cm.jade(x, 10, workers=2)
    return net.summary(), net.edges.tobytes(), ica.contrast, ica.reliability().tobytes()

def keep_busy():
    while not done:
        analyse()

threadpool_limits(2)
expected, pools, done = analyse(), threadpool_info(), False
busy = threading.Thread(target=keep_busy)
busy.start()
for fork in range(20):
    time.sleep(0.003 * fork)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(0 if threadpool_info() == pools and analyse() == expected else 1)
    print(os.waitpid(child, 0)[1])
done = True
"""


@pytest.mark.slow
@forks
def test_a_child_forked_at_any_moment_has_the_hosts_blas_and_can_fit():
    assert python(FORKS).split() == ["0"] * 20


MOST_LEAKED = (60, 1000)
LEAKS = """
import gc, threading, tracemalloc
import numpy as np, psutil, comove as cm

rng = np.random.default_rng(0)
x, kept = rng.normal(size=(120, 5))[:, np.arange(40) % 5] + rng.standard_t(5, (120, 40)), []
tracemalloc.start()
for batch in range(6):
    for _ in range({rounds}):
        {job}
    gc.collect()
    print(tracemalloc.get_traced_memory()[0], psutil.Process().memory_info().rss)
assert threading.active_count() == 1
"""


def bytes_leaked(job, rounds=100):
    """What a round adds to a fresh process: as Python and NumPy count it, and resident.

    The first is exact, and the second sees C's memory too. A leak shows in every batch of rounds,
    and a cache that fills or a heap that settles only in a few.
    """
    sizes = np.array(python(LEAKS.format(job=job, rounds=rounds)).split(), int).reshape(-1, 2)
    return np.median(np.diff(sizes, axis=0), axis=0) / rounds


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=300)


@pytest.mark.slow
def test_thousands_of_fits_leak_nothing():
    fits = "[cm.jade(x, 8, solver=way) for way in ('jacobi', 'lbfgs')], "
    fits += "[cm.network(x, way) for way in ('partial', 'truncated')]"
    assert (bytes_leaked(fits) < MOST_LEAKED).all()


@pytest.mark.slow
def test_that_a_leak_would_show():
    assert bytes_leaked("kept.append(np.ones(1))")[0] > MOST_LEAKED[0]
    assert bytes_leaked("kept.append(np.ones(5000))")[1] > MOST_LEAKED[1]
