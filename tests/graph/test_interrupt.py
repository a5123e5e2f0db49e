"""Ctrl-C ends work that would otherwise run for minutes, and leaves no thread behind."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from comove.kernels._graph import native as _graph

SCRIPT = """if True:
    import os, signal, threading
    import numpy as np
    from scipy import sparse
    import comove as cm

    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng = np.random.default_rng(0)
    ends = rng.integers(100_000, size=(2, 500_000))
    graph = sparse.csr_array((np.ones(500_000), ends), shape=(100_000, 100_000))
    graph, x = sparse.triu(graph + graph.T, 1), rng.normal(size=(2000, 4000))
    graph = (graph + graph.T).tocsr()
    louvain, network = cm.kernels.louvain, cm.network
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        {call}
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - {{threading.main_thread()}}:
            thread.join(20)
        print("stopped with", threading.active_count())
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
@pytest.mark.parametrize(
    "call", ["louvain(graph, runs=5000, workers=2)", "[network(x, workers=2) for _ in range(500)]"]
)
def test_ctrl_c(call):
    command = [sys.executable, "-c", SCRIPT.format(call=call)]
    assert subprocess.check_output(command, text=True, timeout=60).strip() == "stopped with 1"


def test_a_run_of_louvain_looks_up_from_its_work():
    n = 1500
    columns = np.broadcast_to(np.arange(n), (n, n))[~np.eye(n, dtype=bool)]
    clique = _graph.Rows(np.arange(n + 1) * (n - 1), columns, np.ones(len(columns)))
    with pytest.raises(TimeoutError):
        _graph.louvain(clique, 1.0, 0, True, [TimeoutError()])
