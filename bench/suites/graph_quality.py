"""How good the groups are: against sectors, and by how their members move in the next period."""

import numpy as np
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import comove as cm
from bench import graph_peers as peers
from bench.graph_panels import RAGGED, real, sectors, simulated
from bench.harness import table
from comove.graph._grouping import as_partition

TUNED_ON = [
    "lewis",
    "sp500_wide",
    "huge_2003_2007_unadjusted",
    "us_large_2013_2017",
    "tokyo_wide_1986_1989",
]
# None of these years is in the American panels above. The crashes of 2008, 2011 and 2020 informed
# the rule that merges groups.
OTHER_YEARS = [("1999", "2002"), ("2008", "2011"), ("2020", "2021")]
DRAWS = 40
# The graphical lasso takes minutes beyond this many stocks.
MOST_FOR_LASSO = 100


def _network(**options):
    return lambda x, _, seed: as_partition(cm.network(x, seed=seed, **options).groups)


METHODS = {
    "Default": _network(),
    "resolution=2": _network(resolution=2),
    "Lewis": _network(method="truncated"),
    "Ward, told k": lambda x, truth, _: peers.ward(x, len(set(truth))),
}


def run():
    columns = [*METHODS, "scikit-learn"]
    with threadpool_limits(1):
        tuned = [(name, *_labelled(name)) for name in TUNED_ON]
        others = [(f"sp500_ragged, {a} to {b}", *_labelled(RAGGED, a, b)) for a, b in OTHER_YEARS]
        small = [(name, *_labelled(name)) for name in ("dow_1986_1989", "tokyo28_1986_1989")]
        table(
            "Adjusted Rand index against sectors, mean of 3 seeds",
            ["Panel", "Stocks", *columns],
            (_scores(*case) for case in tuned + others + small),
        )
        table(
            f"Random small panels from sp500_ragged, mean of {DRAWS * len(OTHER_YEARS)}",
            ["Stocks", *METHODS, "Default less resolution=2"],
            (_draws(others, stocks) for stocks in (20, 30, 60, 100)),
        )
        table("Planted sectors", ["Simulated market", "Stocks", *columns], _planted())
        table(
            "Fitted on the first half: the second half's mean correlation within groups, market "
            "removed (and the number of groups)",
            ["Panel", *columns, "Official sectors"],
            (_next_period(*case) for case in tuned + others),
        )


def _labelled(name, *years):
    returns = real(name, *years)
    truth = sectors(name, returns.columns).dropna()
    return returns[truth.index].to_numpy(), truth.factorize()[0]


def _scores(name, x, truth):
    scores = [
        np.mean([adjusted_rand_score(truth, method(x, truth, seed)) for seed in range(3)])
        for method in METHODS.values()
    ]
    lasso = len(truth) <= MOST_FOR_LASSO and adjusted_rand_score(truth, peers.sklearn_example(x))
    return [
        name,
        len(truth),
        *(f"{s:.3f}" for s in scores),
        "" if lasso is False else f"{lasso:.3f}",
    ]


def _draws(panels, stocks):
    rng, scores = np.random.default_rng(stocks), []
    for _, x, truth in panels * DRAWS:
        drawn = rng.choice(len(truth), stocks, replace=False)
        found = [method(x[:, drawn], truth[drawn], 0) for method in METHODS.values()]
        scores.append([adjusted_rand_score(truth[drawn], groups) for groups in found])
    gains = np.subtract(*np.transpose(scores)[:2])
    gain = f"{gains.mean():+.3f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.3f}"
    return [stocks, *(f"{score:.3f}" for score in np.mean(scores, axis=0)), gain]


def _planted():
    for stocks, count, industries in [
        (60, 2, 1),
        (300, 3, 1),
        (400, 50, 1),
        (240, 3, 4),
        (240, 5, 3),
    ]:
        name = f"{count} sectors" + (f" of {industries} industries" if industries > 1 else "")
        yield _scores(name, *simulated(stocks, seed=101, n_sectors=count, n_industries=industries))


def _next_period(name, x, truth):
    first, second = np.array_split(x, 2)
    moving = (first.std(axis=0) > 0) & (second.std(axis=0) > 0)
    first, second, truth = first[:, moving], second[:, moving], truth[moving]
    z = (second - second.mean(axis=0)) / second.std(axis=0)
    market = z.mean(axis=1)
    residual = np.corrcoef((z - np.outer(market, market @ z / (market @ market))).T)

    def within(groups):
        mean = residual[np.triu(groups[:, None] == groups, 1)].mean()
        return f"{mean:.3f} ({(np.unique(groups, return_counts=True)[1] > 1).sum()})"

    lasso = within(peers.sklearn_example(first)) if len(truth) <= MOST_FOR_LASSO else ""
    return [
        name,
        *(within(method(first, truth, 0)) for method in METHODS.values()),
        lasso,
        within(truth),
    ]
