"""BLAS runs on one thread wherever comove computes, and is left as the host set it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

import comove as cm
from comove.runtime._blas import serial_blas
from comove.runtime._threads import Team

# Other packages bring builds of their own, which comove never calls.
OURS = [library.filepath for library in serial_blas._shared + serial_blas._per_thread]
with threadpool_limits(2):
    LIBRARIES = [
        library
        for library in ThreadpoolController().select(filepath=OURS).lib_controllers
        if library.get_num_threads() == 2
    ]
pytestmark = pytest.mark.skipif(not LIBRARIES, reason="needs a BLAS that can run on two threads")


def threads():
    return {library.get_num_threads() for library in LIBRARIES}


def rounding():
    """A product whose last bits tell how many threads BLAS really used."""
    a = np.random.default_rng(0).normal(size=200_001)
    return float(a @ a), (a[1:].reshape(400, 500) @ a[1:].reshape(500, 400)).tobytes()


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2):
        yield


@contextmanager
def a_fit_on_another_thread():
    """Yields a function that runs a call within that fit."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(serial_blas.__enter__).result()
        try:
            yield lambda call: pool.submit(call).result()
        finally:
            pool.submit(serial_blas.__exit__).result()


def test_the_last_call_out_restores_the_hosts_threads():
    with serial_blas:
        with serial_blas, a_fit_on_another_thread() as within:
            assert threads() == within(threads) == {1}
        assert threads() == {1}
    assert threads() == {2}


def test_a_teams_helpers_are_held_too():
    together = threading.Barrier(3, timeout=10)
    with Team(3) as team:
        team.map(lambda _: together.wait(), range(3))
        with serial_blas:
            seen = team.map(lambda _: (together.wait(), threads(), rounding())[1:], range(3))
            assert seen == [({1}, rounding())] * 3


@pytest.mark.parametrize("limit", [1, 2])
def test_a_limit_that_begins_during_a_fit_and_outlasts_it(limit):
    before = rounding()
    with serial_blas:
        serial = rounding()
    with a_fit_on_another_thread() as within:
        limiter = threadpool_limits(limit)
        assert threads() == {limit}
        assert (within(threads), within(rounding)) == ({1}, serial)
    assert threads() == {limit}
    limiter.restore_original_limits()
    assert (threads(), rounding()) == ({2}, before)


def test_a_limit_that_begins_before_a_fit_and_ends_during_it():
    limiter = threadpool_limits(1)
    with a_fit_on_another_thread() as within:
        limiter.restore_original_limits()
        assert within(threads) == {1}
    assert threads() == {2}


def test_ctrl_c_while_the_limit_is_set_leaves_none(monkeypatch):
    limit = type(serial_blas)._limit

    def interrupted(self):
        limit(self)
        raise KeyboardInterrupt

    monkeypatch.setattr(type(serial_blas), "_limit", interrupted)
    with pytest.raises(KeyboardInterrupt), serial_blas:
        pass
    assert (threads(), serial_blas.held) == ({2}, False)


@pytest.mark.slow
def test_results_repeat_to_the_last_bit_on_any_thread():
    x = np.random.default_rng(0).laplace(size=(1300, 1250))

    def fits(workers):
        found = cm.pca(x, 300, workers=workers).mixing, cm.network(x, workers=workers).affinity
        return [each.tobytes() for each in found]

    with threadpool_limits(1):
        expected = fits(1)
    with ThreadPoolExecutor(2) as pool:
        assert [fits(2), *pool.map(fits, [1, 3])] == [expected] * 3
