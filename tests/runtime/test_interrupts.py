"""Ctrl-C stops each kind of long job promptly, on every thread."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from comove.kernels._graph import native
from comove.runtime._cancel import Cancelled, CancelScope, checkpoint
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

# What is measured is processor time, which a busy machine does not stretch. raise_signal does as
# Ctrl-C does on Windows: the handler runs on another thread, and wakes no wait.
SCRIPT = """
import signal, threading, time
import numpy as np, comove as cm
from scipy import sparse
from threadpoolctl import threadpool_info
from comove.runtime._threads import Team

def random_graph(n):
    ends = rng.integers(n, size=(2, 5 * n))
    half = sparse.triu(sparse.coo_array((np.ones(5 * n), ends), shape=(n, n)), 1)
    return (half + half.T).tocsr()

def on_a_helper(job):
    started = threading.Barrier(2)
    def task(_):
        started.wait()
        return threading.current_thread() is threading.main_thread() or job()
    with Team(2) as team:
        team.map(task, range(2))

def interrupt():
    global sent
    while time.process_time() < begun + 0.7:
        time.sleep(0.02)
    sent = time.process_time()
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
x = {data}
cm.jade(rng.normal(size=(50, 3))), cm.network(rng.normal(size=(50, 9)))
pools, begun = threadpool_info(), time.process_time()
threading.Thread(target=interrupt).start()
try:
    while True:
        {job}
except KeyboardInterrupt:
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join()
    assert threadpool_info() == pools
    print(time.process_time() - sent)
"""


def normal(*shape):
    return f"rng.standard_normal({shape})"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "job"),
    [
        (normal(60_000, 90), "cm.kernels.cumulants(x)"),
        (
            f"np.array([np.cov({normal(300, 300)}) for _ in range(40)])",
            "cm.kernels.joint_diagonalize(x)",
        ),
        (normal(1000, 60), "cm.jade(x, 60, solver='jacobi', tol=0)"),
        (normal(5000, 300), "cm.jade(x, 300)"),
        (normal(5000, 300), "on_a_helper(lambda: cm.jade(x, 300))"),
        (
            "cm.simulate_market(400, 5100).prices",
            "cm.rolling(x, 5000, 10, only='jade', n_components=400, workers=2)",
        ),
        (f"{normal(1250, 10_000)} / 100", "cm.factors(x)"),
        (normal(3200, 3200), "cm.pca(x, 2000)"),
        (normal(2000, 6000), "cm.network(x)"),
        ("np.eye(5000) + 1", "cm.kernels.leading_eigenpairs(x, 2000)"),
        ("random_graph(100_000)", "cm.kernels.louvain(x, runs=5000, workers=2)"),
    ],
)
def test_ctrl_c(data, job):
    command = [sys.executable, "-c", SCRIPT.format(data=data, job=job)]
    assert float(subprocess.check_output(command, text=True, timeout=120)) < 1.5


def ended_scope():
    with CancelScope() as scope:
        return scope


def test_a_run_of_louvain_looks_up_from_its_work():
    n = 1500
    columns = np.broadcast_to(np.arange(n), (n, n))[~np.eye(n, dtype=bool)]
    clique = native.Rows(np.arange(n + 1) * (n - 1), columns, np.ones(len(columns)))
    with pytest.raises(Cancelled):
        ended_scope().run(native.louvain, clique, 1.0, 0, True)


def test_a_step_of_progress_and_a_task_are_checkpoints():
    with pytest.raises(Cancelled):
        ended_scope().run(Progress("job").advance)
    with pytest.raises(Cancelled):
        ended_scope().run(Team(1).map, abs, [1])
    checkpoint()


def test_an_error_ends_the_tasks_of_teams_within_teams():
    together, caller = threading.Barrier(3, timeout=10), threading.current_thread()

    def endless(_):
        together.wait()
        while True:
            checkpoint()

    def task(_):
        if threading.current_thread() is caller:
            together.wait()
            raise ZeroDivisionError
        with Team(2) as inner:
            inner.map(endless, range(2))

    with pytest.raises(ZeroDivisionError), Team(2) as team:
        team.map(task, range(2))
    assert [thread for thread in threading.enumerate() if thread.name == "comove"] == []
