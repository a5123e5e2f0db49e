"""Ctrl-C stops each kind of long job within a second."""

import signal
import subprocess
import sys
import time

import pytest

SCRIPT = """
import signal, numpy as np, comove as cm
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).standard_normal({shape})
cm.jade(x[:50, :3])
try:
    print("started", flush=True)
    {job}
except KeyboardInterrupt:
    print("stopped", flush=True)
"""


@pytest.mark.parametrize(
    ("shape", "job"),
    [
        ((60_000, 90), "cm.kernels.cumulants(x)"),
        (
            (300, 300),
            "cm.kernels.joint_diagonalize(np.array([np.cov(x[:, i:]) for i in range(40)]))",
        ),
        ((1000, 60), "cm.jade(x, 60, solver='jacobi', tol=0)"),
        ((5000, 300), "cm.jade(x, 300)"),
        ((2600, 2600), "cm.pca(x, 2000)"),
    ],
)
def test_ctrl_c(shape, job):
    command = [sys.executable, "-c", SCRIPT.format(shape=shape, job=job)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "started\n"
        time.sleep(0.8)
        child.send_signal(signal.SIGINT)
        sent = time.monotonic()
        answer = child.stdout.readline()
        waited = time.monotonic() - sent
        child.kill()
    assert answer == "stopped\n"
    assert waited < 1
