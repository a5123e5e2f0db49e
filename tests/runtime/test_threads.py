import os
import threading

import numpy as np
import pytest

from comove.runtime import _threads
from comove.runtime._threads import Team, count_workers, spans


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


def test_a_team_within_a_team_borrows_its_threads():
    together, before = threading.Barrier(2, timeout=10), threading.active_count()

    def threads():
        with Team(2) as team:
            return set(team.map(lambda _: (together.wait(), threading.current_thread())[1], "ab"))

    with Team(2):
        assert threads() == threads()
    assert threads() != threads()
    assert threading.active_count() == before


def test_a_team_does_without_helpers_that_are_busy():
    caller, busy, done = threading.current_thread(), threading.Event(), threading.Event()

    def task(_):
        if threading.current_thread() is not caller:
            busy.set()
            return done.wait(10)
        busy.wait(10)
        with Team(2) as inner:
            found = inner.map(abs, [-1, -2])
        done.set()
        return found == [1, 2]

    with Team(2) as team:
        assert team.map(task, range(2)) == [True, True]


def test_helpers_follow_the_callers_numpy_error_settings():
    together = threading.Barrier(2, timeout=10)
    with np.errstate(over="raise"), Team(2) as team:
        assert team.map(lambda _: (together.wait(), np.geterr()["over"])[1], "ab") == ["raise"] * 2


def test_spans_cover_the_range_evenly():
    assert spans(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]


def test_workers_follow_affinity_and_the_environment(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    monkeypatch.setattr(_threads, "cpu_quota", lambda: float("inf"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert count_workers(None) == count_workers(-1) == 6
    monkeypatch.setenv("OMP_NUM_THREADS", "2,1")
    assert (count_workers(None), count_workers(9)) == (2, 9)
