import os
import threading
import weakref

import joblib
import psutil
import pytest
from threadpoolctl import threadpool_info

import comove as cm
from comove import WindowWarning
from comove.history import _running as running
from comove.history import _task as window
from comove.history import _walk as walk
from comove.runtime._threads import count_workers

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


def run(prices, **options):
    return cm.rolling(prices, 100, 4, splits="adjust", **options)


@pytest.fixture(scope="module")
def serial(dirty):
    return run(dirty, workers=1)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize(("backend", "workers"), [("threading", 2), ("threading", 5), ("loky", 2)])
def test_any_backend_and_count_give_the_same_bits(dirty, serial, assert_same, backend, workers):
    with joblib.parallel_config(backend=backend):
        assert_same(serial, run(dirty, workers=workers))


def test_rounds_change_nothing(dirty, serial, assert_same, monkeypatch):
    monkeypatch.setattr(running, "_ROUND", 7)
    assert_same(serial, run(dirty, workers=2))


def test_dask_gives_the_same_bits(dirty, serial, assert_same, client):
    with joblib.parallel_config(backend="dask"):
        assert_same(serial, run(dirty))
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(executed.values()) > 0


def test_a_dask_worker_killed_midway_loses_nothing(dirty, serial, assert_same, client, monkeypatch):
    victim, add, seen = psutil.Process(min(client.run(os.getpid).values())), walk.with_ids, []

    def add_and_kill(ids, outcome):
        seen.append(outcome)
        if len(seen) == 3:
            victim.kill()
        return add(ids, outcome)

    monkeypatch.setattr(walk, "with_ids", add_and_kill)
    with joblib.parallel_config(backend="dask"):
        history = run(dirty)
    assert not victim.is_running()
    assert_same(serial, history)


def test_a_window_that_kills_its_process_fails_alone(prices, monkeypatch):
    fatal = prices.index[200]

    def run_or_die(task):
        if task.stretch.quotes.dates[task.stretch.fitted] == fatal:
            os._exit(1)
        return window.run_window(task)

    monkeypatch.setattr(running, "run_window", run_or_die)
    with joblib.parallel_config(backend="loky"), pytest.warns(WindowWarning, match="1 of 3"):
        history = cm.rolling(prices, 100, 100, workers=2)
    assert history.failures[["as_of", "stage"]].values.tolist() == [[fatal, "worker"]]
    assert history.groups.notna().all(axis=1).tolist() == [True, False, True]


def test_a_backend_that_is_gone_is_given_up_on(prices, monkeypatch):
    calls, real = [], running._run

    def failing(tasks, workers, scope):
        calls.append(tasks)
        if len(calls) == 1:
            yield from real([next(tasks), next(tasks)], 1, scope)
        raise ConnectionError("no scheduler")

    monkeypatch.setattr(running, "_run", failing)
    with pytest.warns(WindowWarning, match="10 of 12 .* ConnectionError: no scheduler"):
        cm.rolling(prices, 100, 20)
    assert len(calls) < 8


def test_each_window_runs_on_one_thread(prices, monkeypatch):
    seen, fit = [], window.fit_network

    def watched(panel, settings):
        pools = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        seen.append((threading.get_ident(), settings.workers, max(pools, default=1)))
        return fit(panel, settings)

    monkeypatch.setattr(window, "fit_network", watched)
    before = threadpool_info()
    cm.rolling(prices, 100, 10, workers=2)
    threads, inner, blas = map(set, zip(*seen, strict=True))
    assert len(threads) <= 2
    assert inner == blas == {1}
    assert threadpool_info() == before


def test_workers_default_to_joblibs_setting_and_then_to_the_cores(prices, monkeypatch):
    counts = []

    def counting(n_jobs, **options):
        counts.append(n_jobs)
        return joblib.Parallel(n_jobs, **options)

    monkeypatch.setattr(running, "Parallel", counting)
    cm.rolling(prices, 300)
    with joblib.parallel_config(n_jobs=7):
        cm.rolling(prices, 300)
        cm.rolling(prices, 300, workers=3)
    assert counts == [count_workers(None), 7, 3]


def test_finished_windows_are_let_go(prices, monkeypatch):
    series, alive, add = [], [], walk.with_ids

    def watched(ids, outcome):
        series.append(weakref.ref(outcome.components[2].series))
        alive.append(sum(each() is not None for each in series))
        return add(ids, outcome)

    monkeypatch.setattr(walk, "with_ids", watched)
    cm.rolling(prices, 100, 10, workers=1)
    assert max(alive) <= 3


def test_the_progress_bar_counts_windows(prices, capsys):
    cm.rolling(prices, 100, 50, progress=True)
    assert "/5" in capsys.readouterr().err
    cm.rolling(prices, 100, 50)
    assert not capsys.readouterr().err
