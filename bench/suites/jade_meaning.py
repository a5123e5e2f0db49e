"""What the components are worth: against simple baselines on real prices, and on pure noise."""

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import prices, table

PERIODS = {
    "Tokyo 1986-89": ("tokyo28_1986_1989", "1986", "1989"),
    "Dow 1986-89": ("dow_1986_1989", "1986", "1989"),
    "S&P 2003-05": ("sp500_ragged_1999_2021", "2003", "2005"),
    "S&P 2007-09": ("sp500_ragged_1999_2021", "2007", "2009"),
    "S&P 2012-14": ("sp500_ragged_1999_2021", "2012", "2014"),
    "S&P 2017-19": ("sp500_ragged_1999_2021", "2017", "2019"),
}


def run():
    columns = ["Panel", "JADE", "PCA", "Line", "Own moves", "JADE beats PCA", "Reliable components"]
    title = "Mean correlation with the price: up to 28 stocks, differences, 4 components, 25 shocks"
    table(title, columns, (period(name, *where) for name, where in PERIODS.items()))
    columns = ["Days a component", "One day holds over a quarter of the variance", "Reliable"]
    table(
        "Components of Gaussian noise, 28 series, 10 samples", columns, map(noise, (2, 5, 10, 30))
    )


def period(name, panel, first, last):
    chosen = prices(panel).loc[first:last].dropna(axis=1)
    chosen = chosen.sample(min(28, chosen.shape[1]), axis=1, random_state=0)
    fit = cm.jade(cm.returns(chosen, kind="diff", splits="keep"), scale="maxabs")
    scores = pd.DataFrame(map(fit.compare, fit.mixing.index))
    wins = (scores["jade"] > scores["pca"]).mean()
    reliable = f"{(fit.reliability() > 0.7).sum()} of {fit.n_components}"
    return name, *(f"{mean:.2f}" for mean in scores.mean()), f"{wins:.0%}", reliable


def noise(ratio):
    rng = np.random.default_rng(ratio)
    fits = [cm.jade(rng.normal(size=(28 * ratio, 28)), 28) for _ in range(10)]
    spikes = [(fit.sources**2).max(axis=0) > 28 * ratio / 4 for fit in fits]
    reliable = [fit.reliability() > 0.7 for fit in fits]
    return ratio, f"{np.mean(spikes):.0%}", f"{np.mean(reliable):.0%}"
