"""Every public function through each interface, on shapes that nothing was tuned to."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import duration, seconds, table
from bench.ica_peers import market
from comove.sklearn import JADE

SHAPES = [(3, 500), (70, 900), (700, 900), (70, 9000), (5000, 250), (10, 1_000_000)]
COLUMNS = ["Call", *(f"{stocks:,} x {days:,}" for stocks, days in SHAPES)]


def run():
    warnings.simplefilter("ignore", cm.DataWarning)
    columns = []
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(timings(*shape, Path(folder)))
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    table("Each call, by stocks x days", COLUMNS, rows)
    table("Starting up", ["Command", "Time"], startup())


def timings(stocks, days, folder):
    x = market(stocks, days) / (200 if days < 10**5 else 5000)
    dates = pd.date_range("1990", periods=days, freq="B" if days < 10**5 else "min", name="date")
    frame = pd.DataFrame(x, dates, [f"S{i}" for i in range(stocks)])
    prices = (100 * np.exp(frame.cumsum())).round(4)
    prices.to_csv(path := folder / "prices.csv")
    forms = {
        "array": x,
        "Fortran order": np.asfortranarray(x),
        "float32": x.astype(np.float32),
        "DataFrame": frame,
    }
    returns = cm.returns(prices)
    ica, net = cm.jade(returns), cm.network(returns)
    window, step = days // 2, days // 10 + 1
    history = cm.rolling(prices[:-1], window, step)
    history.save(stored := folder / "history.npz")
    prices[-1:].to_csv(today := folder / "today.csv")
    command = partial(python, "-m", "comove")
    rolling = f"--window={window}", f"--step={step}", f"--end={dates[-2]}", "--out", folder / "past"
    calls = {
        "read_prices": partial(cm.read_prices, path),
        "returns": partial(cm.returns, prices),
        **{f"jade, {name}": partial(cm.jade, data) for name, data in forms.items()},
        "jade, estimator": partial(JADE("auto").fit, x),
        "infomax": partial(cm.infomax, x),
        "pca": partial(cm.pca, x),
        **{f"network, {name}": partial(cm.network, data) for name, data in forms.items()},
        "ica.transform": partial(ica.transform, returns),
        "ica.reconstruct": lambda: ica.reconstruct("S1").prices,
        "ica.largest_shocks": partial(ica.largest_shocks, groups=net),
        "ica.covariance": ica.covariance,
        "net.at": partial(net.at, quantile=0.8),
        "net.peers": partial(net.peers, "S1"),
        "rolling, five windows": partial(cm.rolling, prices, window, step),
        "history.update, one row": partial(history.update, prices[-1:]),
        "history.neutralize": partial(history.neutralize, frame),
        "history.save": partial(history.save, stored),
        "load": partial(cm.load, stored),
        "comove analyze": partial(command, "analyze", path, "--out", folder / "out"),
        "comove rolling": partial(command, "rolling", path, *rolling),
    }
    times = {name: seconds(call, 0.05) for name, call in calls.items()}
    # A second run would find nothing new.
    times["comove update"] = timeit(partial(command, "update", folder / "past", today), number=1)
    return {name: duration(time) for name, time in times.items()}


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def startup():
    for code in "pass", "import pandas", "import comove", "import comove; comove.jade":
        yield f"`python -c '{code}'`", duration(seconds(partial(python, "-c", code), 1))
    yield "`comove --help`", duration(seconds(partial(python, "-m", "comove", "--help"), 1))
