"""One-day 99% value at risk and three-stock hedges of random books, walking forward."""

import numpy as np
from scipy.signal import lfilter

import comove as cm
from bench.harness import table
from bench.risk_peers import STEP, WINDOW, forecast_panels

BOOKS, HOLDINGS, LEVEL, QUARTER = 10, 20, 0.99, 63


def run():
    rows, hedges, totals = [], [], 0
    for name, frame in forecast_panels().items():
        x = frame.to_numpy()
        books = random_books(x.shape[1])
        limits, ratios = walk(x, books)
        returns = x @ books.T
        rivals = historical(returns), filtered(returns)
        for kind, part in ("long", slice(BOOKS)), ("long-short", slice(BOOKS, None)):
            scores = [score(-returns[WINDOW:, part], each[:, part]) for each in (*rivals, limits)]
            rows.append((f"{name}, {kind}", [(rate, loss / scores[0][1]) for rate, loss in scores]))
            totals += (len(x) - WINDOW) * np.array(scores)
            hedges.append(
                [rows[-1][0], *(f"{value:.2f}" for value in hedge_scores(ratios[:, part]))]
            )
    days = sum(2 * (len(frame) - WINDOW) for frame in forecast_panels().values())
    rows.append(("Mean of the rows", np.mean([scores for _, scores in rows], axis=0)))
    rows.append(("All days together", totals / [days, totals[0, 1]]))
    table(
        "Days beyond the 99% value at risk (quantile loss over historical simulation's)",
        ["Books", "Historical", "Filtered historical", "comove"],
        ([name, *(f"{rate:.2%} ({loss:.3f})" for rate, loss in scores)] for name, scores in rows),
    )
    columns = ["Books", "Forecast", "Realised", "Share of quarters lowered"]
    table("Hedged over unhedged volatility in the next quarter", columns, hedges)


def random_books(stocks):
    rng, books = np.random.default_rng(0), np.zeros((2 * BOOKS, stocks))
    for at, book in enumerate(books):
        sides = 1 if at < BOOKS else np.resize([1, -1], HOLDINGS)
        book[rng.choice(stocks, HOLDINGS, replace=False)] = sides * rng.uniform(0.5, 1.5, HOLDINGS)
    return books / HOLDINGS


def walk(x, books):
    """Refit every month and update every day."""
    limits, ratios = [], []
    for day in range(WINDOW, len(x)):
        if (day - WINDOW) % STEP == 0:
            model = cm.factors(x[day - WINDOW : day])
        risks = [model.risk(book) for book in books]
        limits.append([risk.value_at_risk(LEVEL) for risk in risks])
        if (day - WINDOW) % QUARTER == 0 and len(later := x[day : day + QUARTER]) == QUARTER:
            ratios.append([hedged(*pair, later) for pair in zip(risks, books, strict=True)])
        model = model.update(x[day], given="simple")
    return np.array(limits), np.array(ratios)


def hedged(risk, book, later):
    trades, before = risk.hedge(3), later @ book
    after = before + later[:, trades["ticker"]] @ trades["trade"]
    return trades["volatility"][-1] / risk.volatility, after.std() / before.std()


def hedge_scores(ratios):
    return *np.exp(np.log(ratios).mean(axis=(0, 1))), np.mean(ratios[..., 1] < 1)


def historical(returns):
    past = np.lib.stride_tricks.sliding_window_view(returns[:-1], WINDOW, axis=0)
    return -np.quantile(past, 1 - LEVEL, axis=-1)


def filtered(returns):
    """Each book's own history, over RiskMetrics' exponential average."""
    start = returns[:WINDOW].var(axis=0)[None]
    variance = lfilter([0.06], [1, -0.94], returns**2, axis=0, zi=0.94 * start)[0]
    volatility = np.sqrt(np.vstack([start, variance[:-1]]))
    return historical(returns / volatility) * volatility[WINDOW:]


def score(losses, limits):
    excess = losses - limits
    return np.mean(excess > 0), np.mean(excess * ((excess > 0) - (1 - LEVEL)))
