"""Walk-forward refits against a hand-written loop, by workers and by length; a night's update."""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import comove as cm
from bench.graph_peers import partial_expert
from bench.harness import DATA, duration, log_returns, peak_megabytes, prices, seconds, table
from bench.risk_peers import varimax

PANEL, WINDOW, STEP, COMPONENTS, FACTORS = "sp500_wide", 504, 21, 50, 25


def fastica(past, later):
    mean, deviation = past.mean(axis=0), past.std(axis=0)
    ica = FastICA(COMPONENTS, whiten_solver="eigh", random_state=0)
    ica.fit(((past - mean) / deviation).astype(np.float32))
    return later - (later / deviation) @ ica.components_.T @ ica.mixing_.T * deviation


PEERS = {
    "jade": fastica,
    "network": lambda past, later: partial_expert(past),
    "factors": lambda past, later: later @ varimax(past, FACTORS).T,
}


def hand_loop(methods, step=STEP):
    """The fits alone: no cleaning, no volatilities, and no matching of one window to the next."""
    returns = log_returns(PANEL).to_numpy()
    return [
        PEERS[method](returns[end - WINDOW : end], returns[end : end + STEP])
        for end in range(WINDOW, len(returns) + 1, step)
        for method in methods
    ]


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def refits(step=STEP, **options):
    return partial(cm.rolling, prices(PANEL), WINDOW, step, n_components=COMPONENTS, **options)


def against_the_loop(methods):
    def on(threads, step):
        with threadpool_limits(threads):
            return once(partial(hand_loop, methods, step))

    # The loop is slow, so its better BLAS setting is chosen on a few windows.
    theirs = on(min((None, 1), key=lambda threads: on(threads, 8 * STEP)), STEP)
    ours = [seconds(refits(only=methods, workers=workers), 1) for workers in (1, None)]
    ratios = (f"{duration(each)}, {theirs / each:.1f}x" for each in ours)
    return ", ".join(methods), duration(theirs), *ratios


def by_workers():
    one, two = np.min([[once(refits(workers=n)) for n in (1, 2)] for _ in range(3)], axis=0)
    yield "Threads", f"{one / two:.2f}x"
    with joblib.parallel_config(backend="loky"):
        for label in "Processes that the call starts", "Processes that are already running":
            yield label, f"{one / once(refits(workers=2)):.2f}x"


def by_length(folder):
    load = (
        "import time, warnings, comove as cm, pandas as pd\n"
        "warnings.simplefilter('ignore')\n"
        f"prices = pd.read_csv({str(DATA / PANEL)!r} + '.csv.gz', index_col=0, parse_dates=True)\n"
    )
    stored, notes, last = folder / "history.npz", folder / "notes", prices(PANEL)[-1:]
    for step in STEP, 2:
        peak = peak_megabytes(
            f"{load}start = time.perf_counter()\n"
            f"history = cm.rolling(prices[:-1], {WINDOW}, {step})\n"
            f"open({str(notes)!r}, 'w').write(str(time.perf_counter() - start))\n"
            f"history.save({str(stored)!r})"
        )
        history = cm.load(stored)
        calls = (
            partial(cm.load, stored),
            partial(history.update, last),
            partial(history.save, stored),
        )
        yield (
            len(history.as_of),
            duration(float(notes.read_text())),
            f"{peak:.0f} MB",
            f"{stored.stat().st_size / 1e6:.0f} MB",
            *(duration(seconds(call)) for call in calls),
        )


def run():
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        table(
            f"Monthly refits, {WINDOW}-day windows of {PANEL}",
            ["Methods", "Hand-written loop", "comove, one worker", "comove, every core"],
            map(against_the_loop, [*([method] for method in PEERS), [*PEERS]]),
        )
        table("Two workers against one", ["Workers", "Speed-up"], by_workers())
        columns = ["Windows", "Run", "Peak memory", "File", "Load", "One more day", "Save"]
        table("Ten times the windows", columns, by_length(Path(folder)))
