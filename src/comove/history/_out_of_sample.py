"""A frozen fit, applied to the days after it one at a time.

Cleaning may look at the next day, and that is not allowed here. So a day is judged from its own
prices and earlier ones, and nothing that is said of it is taken back.
"""

from typing import NamedTuple

import numpy as np

from comove._kinds import to_returns
from comove.cleaning._gaps import unusable
from comove.cleaning._jumps import judge_jumps
from comove.cleaning._quotes import Quotes
from comove.cleaning._returns import Rules
from comove.cleaning._splits import Choices
from comove.io._audit import Findings

_LEAST_NOISE = 1e-6


class Frozen(NamedTuple):
    """A fit in each stock's standard deviations: ``loadings`` is n x k and ``unmixing`` k x n."""

    mean: np.ndarray
    deviation: np.ndarray
    loadings: np.ndarray
    unmixing: np.ndarray


class Ahead(NamedTuple):
    """``sources`` (days x k) and ``residuals`` (days x n), and the large jumps on those days."""

    sources: np.ndarray
    residuals: np.ndarray
    findings: list[Findings]


def apply_ahead(
    fit: Frozen, quotes: Quotes, columns: np.ndarray, ends: np.ndarray, fitted: int, rules: Rules
) -> Ahead:
    """The sources and residuals of the returns between the rows ``ends[fitted:]``.

    ``ends[fitted]`` is the as-of row, and the fit's stocks are ``columns`` of ``quotes``.
    """
    as_of = ends[fitted]
    # A stock with no price on the as-of date is followed from its last one.
    latest = _latest_rows(quotes.values, columns, as_of).min()
    ends = ends[min(fitted, int(ends.searchsorted(latest, "right")) - 1) :]
    start, stretch = ends[0], quotes.take(slice(ends[0], ends[-1] + 1), columns)
    prices, missing = np.array(stretch.values, order="C"), unusable(stretch.values)
    prices[0] = quotes.values[_latest_rows(quotes.values, columns, start), columns]
    for row in 1 + np.flatnonzero(missing[1:].any(axis=1)):
        np.copyto(prices[row], prices[row - 1], where=missing[row])
    doubtful, jumps = _judge_jumps(prices, missing, stretch, as_of - start, rules)

    ends, lead = ends - start, np.count_nonzero(ends < as_of)
    quoted, doubtful = (_any_in_period(mask, ends) for mask in (~missing, doubtful))
    scores = (to_returns(prices[ends], rules.kind) - fit.mean) / fit.deviation
    sources, residuals = _explain(fit, scores, quoted, doubtful)
    findings = [
        Findings(action, texts, rows + start, columns[which])
        for action, texts, rows, which in jumps
    ]
    return Ahead(sources[lead:], residuals[lead:] * fit.deviation, findings)


def _latest_rows(values: np.ndarray, columns: np.ndarray, row: int) -> np.ndarray:
    """For each column, the last row up to ``row`` that has a usable price."""
    rows = np.full(len(columns), row)
    absent = unusable(values[row, columns])
    rows[absent] -= unusable(values[row::-1, columns[absent]]).argmin(axis=0)
    return rows


def _any_in_period(mask: np.ndarray, ends: np.ndarray) -> np.ndarray:
    if len(ends) == len(mask):
        return mask[1:]
    return np.logical_or.reduceat(mask, ends[:-1] + 1)


def _judge_jumps(
    prices: np.ndarray, missing: np.ndarray, labels: Quotes, as_of: int, rules: Rules
) -> tuple[np.ndarray, list[tuple[str, list[str], np.ndarray, np.ndarray]]]:
    """Undo the chosen splits in place, and mark the other moves that may be bad ticks."""
    doubtful, findings = np.zeros(prices.shape, bool), []
    moves = to_returns(prices, "log")
    choices = Choices.of(rules.splits, labels.dates, labels.tickers, missing)
    for row in (1 + np.flatnonzero(_may_jump(moves, choices))).tolist():
        today = choices.from_row(row - 1)
        jumps = judge_jumps(moves[row - 1 : row], missing[row - 1 : row + 1], today, daily=True)
        jumps = jumps._replace(row=np.full(len(jumps.row), row))
        split, ratios = jumps.verdict == "adjust", jumps.ratio
        factors = ratios[split]
        # Prices stay in the as-of date's units, which are those of the fit.
        if row > as_of:
            prices[row:, jumps.column[split]] *= factors
        else:
            prices[:row, jumps.column[split]] /= factors
        doubt = ~split & ((ratios > 0) | (np.abs(jumps.size) >= np.log(2)))
        doubtful[row, jumps.column[doubt]] = True
        for action, chosen, note in (
            ("adjusted", split, "out of sample"),
            ("kept", doubt, "out of sample, and not counted in the sources"),
            ("kept", ~split & ~doubt, "out of sample"),
        ):
            if row > as_of and chosen.any():
                some = jumps.where(chosen)
                texts = [f"{text}, {note}" for text in some.describe()]
                findings.append((action, texts, some.row, some.column))
    return doubtful, findings


def _may_jump(moves: np.ndarray, choices: Choices) -> np.ndarray:
    """The rows that are worth judging. The day's median lies between its extremes."""
    rows = np.ptp(np.c_[moves, np.zeros(len(moves))], axis=1) > 0.3
    rows[[choice.start - 1 for choice in choices.named if choice.pinned]] = True
    return rows


def _explain(
    fit: Frozen, scores: np.ndarray, quoted: np.ndarray, doubtful: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each day's sources and residuals, from its standardised returns.

    A stock without a price is taken to move as the fit expects, and its next return is measured
    from there. A zero would pull every source towards 0 today, and overshoot tomorrow.
    """
    sources = np.full((len(scores), len(fit.unmixing)), np.nan)
    residuals = np.full(scores.shape, np.nan)
    unexplained = np.zeros(scores.shape[1])
    trusted = quoted & ~doubtful
    for day in np.flatnonzero(quoted.any(axis=1)):
        today = scores[day] + unexplained
        known = today if trusted[day].all() else _completed(fit, today, trusted[day])
        sources[day] = fit.unmixing @ known
        left = today - fit.loadings @ sources[day]
        np.copyto(residuals[day], left, where=quoted[day])
        unexplained = np.where(quoted[day], 0, left)
    return sources, residuals


def _completed(fit: Frozen, scores: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The scores, with each unknown one's expectation under the covariance ``L L' + noise I``."""
    loadings = fit.loadings[known]
    noise = max(1 - np.vdot(fit.loadings, fit.loadings) / len(scores), _LEAST_NOISE)
    normal = loadings.T @ loadings + noise * np.eye(loadings.shape[1])
    expected = fit.loadings @ np.linalg.solve(normal, scores[known] @ loadings)
    return np.where(known, scores, expected)
