import os
import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from comove.runtime._blas import serial_blas
from comove.runtime._threads import Team, count_workers, interruptibly, spans


def test_tasks_run_side_by_side_and_come_back_in_order():
    together = threading.Barrier(3, timeout=10)
    before = threading.active_count()
    with Team(3) as team:
        assert team.map(lambda i: (together.wait(), i)[1], range(9)) == list(range(9))
    assert threading.active_count() == before


@pytest.mark.parametrize("failing", range(4))
def test_an_error_in_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError), Team(4) as team:
        team.map(lambda i: 1 / (i - failing), range(50))


def test_interruptibly_returns_and_raises():
    assert interruptibly(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        interruptibly(lambda: 1 / 0)


def test_spans_cover_the_range_evenly():
    assert spans(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]


def test_workers_follow_affinity_and_the_environment(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert count_workers(None) == count_workers(-1) == 6
    monkeypatch.setenv("OMP_NUM_THREADS", "2,1")
    assert (count_workers(None), count_workers(9)) == (2, 9)


def blas_threads():
    """Those of the BLAS in NumPy's wheel; other packages bring builds that have only one."""
    return [pool["num_threads"] for pool in threadpool_info() if "numpy.libs" in pool["filepath"]]


def test_the_last_call_out_restores_the_callers_blas_threads():
    with threadpool_limits(2):
        with serial_blas:
            with serial_blas:
                assert blas_threads() == [1]
            assert blas_threads() == [1]
        assert blas_threads() == [2]


def test_blas_is_held_from_any_thread_whoever_limited_it_first():
    def inside():
        with serial_blas:
            return blas_threads()

    with threadpool_limits(2):
        assert interruptibly(inside) == [1]
