"""The whole ``cm.jade`` call, against R's JADE and FastICA, summed over random selections."""

from functools import partial

import pandas as pd

import comove as cm
from bench.harness import duration, peak_megabytes, peer_seconds, ratio_table, seconds, table
from bench.ica_peers import fastica, has_r_jade, mixture, r_jade_seconds, selections


def run():
    if has_r_jade():
        ratio_table("JADE against R", against_r())
    else:
        print("\nRscript with the JADE package was not found, so R is left out.")
    ratio_table("JADE against FastICA", against_fastica())
    table("What labels cost", ["Size", "Array", "DataFrame adds"], interfaces())
    code = (
        "import comove; from bench.harness import log_returns;"
        "comove.jade(log_returns('sp500_wide').to_numpy()[-2000:], 457)"
    )
    print(f"\nThe process peaks at {peak_megabytes(code):.0f} MB for 457 x 2,000.")


def ours(panels):
    return sum(seconds(partial(cm.jade, x, x.shape[1]), 0.1) for x in panels)


def case(panels):
    days, n = panels[0].shape
    return f"{n} x {days:,}, sum of {len(panels)}"


def against_r():
    for panels, target in [
        (list(selections(10, 1000, 4)), 25),
        (list(selections(28, 750, 6)), 100),
        ([mixture(20, 100_000)[0]], 150),
    ]:
        yield case(panels), "R JADE", sum(map(r_jade_seconds, panels)), ours(panels), target


def against_fastica():
    for size in (28, 750, 12), (50, 1250, 12), (100, 1250, 4), (200, 2000, 3), (457, 2000, 2):
        panels = list(selections(*size))
        theirs = sum(peer_seconds(partial(fastica, x), 0.03) for x in panels)
        yield case(panels), "FastICA", theirs, ours(panels), 2


def interfaces():
    for n, days in (3, 250), (10, 1000), (28, 750):
        (x,) = selections(n, days, 1)
        frame = pd.DataFrame(x, pd.bdate_range("2020", periods=days), list(map(str, range(n))))
        bare, labelled = (seconds(lambda data=data: cm.jade(data).sources) for data in (x, frame))
        yield f"{n} x {days:,}", duration(bare), duration(labelled - bare)
