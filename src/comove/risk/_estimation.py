"""From ragged simple returns to a structure: who shapes it, and who is regressed on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from comove._backend import BackendName, choose_backend
from comove.ica._options import Count
from comove.panel import refuse_prices
from comove.risk._exposures import estimate_structure, regress_on_factors
from comove.risk._loadings import find_loadings
from comove.risk._structure import Structure
from comove.risk._subspace import find_subspace
from comove.runtime._checks import check_choice, check_count
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, count_workers

LEAST_DAYS = 10
_LEAST_RETURNS = 60
_COMPLETE = 0.9  # the share of the window that a stock needs, to shape the factors


@dataclass(frozen=True)
class FactorOptions:
    """The options of :func:`comove.factors`, checked."""

    n_factors: Count = "auto"
    window: int = 1260
    backend: BackendName = "native"
    workers: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.n_factors, str):
            check_choice(self.n_factors, "n_factors, unless it is a number,", ("auto",))
        else:
            check_count(self.n_factors, "n_factors")
        check_count(self.window, "window", LEAST_DAYS)
        choose_backend(self.backend)
        if self.workers is not None:
            count_workers(self.workers)


class Estimate(NamedTuple):
    """A structure over the caller's ``columns``, in an order that does not depend on theirs."""

    structure: Structure
    columns: np.ndarray
    has_market: bool


def reasons_to_leave_out(returns: np.ndarray, window: int) -> dict[int, str]:
    """The columns that can have no exposures, and why."""
    recent = returns[-window:]
    unknown = np.isnan(recent)
    counts = np.full(recent.shape[1], len(recent)) - (unknown.sum(axis=0) if unknown.any() else 0)
    least = min(_LEAST_RETURNS, round(_COMPLETE * counts.max()))
    where = f" in the last {window:,} rows" if len(returns) > window else ""
    constant = np.arange(recent.shape[1])
    for rows in recent[-LEAST_DAYS:], recent:  # A few rows clear nearly every stock.
        some = rows[:, constant]
        constant = constant[~(np.fmin.reduce(some) < np.fmax.reduce(some))]
    reasons = dict.fromkeys(constant.tolist(), f"its return is constant{where}")
    for column in np.flatnonzero(counts < max(least, LEAST_DAYS)).tolist():
        reasons[column] = (
            f"it has {counts[column]} returns{where}, and needs {max(least, LEAST_DAYS)}"
        )
    return reasons


def estimate(
    returns: np.ndarray,
    options: FactorOptions,
    team: Team,
    *,
    half: bool = False,
    any_signal: bool = True,
) -> Estimate:
    """Fit ``returns``, days x stocks, of which :func:`reasons_to_leave_out` names none.

    A fit of ``half`` of the days gets ``n_factors`` only if enough of them stand out from noise.
    """
    backend, recent = choose_backend(options.backend), returns[-options.window :]
    require_memory(
        48 * recent.size, f"Factors of {recent.shape[1]:,} stocks x {len(recent):,} days"
    )
    unknown = np.isnan(recent)
    core, complete = np.arange(recent.shape[1]), recent
    if unknown.any():
        rows, core = _fullest_block(recent, unknown)
        complete = _filled(recent[np.ix_(rows, core)])
    data = backend.panel.standardize(complete, workers=options.workers)
    if not any_signal:
        refuse_prices(data.series, signed=data.low.min() < 0)
    scores = backend.graph.rank_scores(complete, data.order, workers=options.workers)
    scores = np.multiply(scores, len(complete) ** -0.5, dtype=np.float32)

    count = None if options.n_factors == "auto" else int(options.n_factors)
    exactly = count is not None and not half
    if exactly and (count or 0) >= max(min(complete.shape), 2):
        raise ValueError(
            f"n_factors must be below the number of stocks with a long history ({len(core):,}) "
            f"and of their days ({len(complete):,}), and is {count:,}"
        )
    subspace = find_subspace(
        scores, count, "all" if exactly else "lenient" if half else "edge", team
    )
    loadings = find_loadings(scores, subspace, exactly, options.backend, team).mixing
    deviation, columns = data.deviation[data.order], core[data.order]
    structure = estimate_structure(data.series, deviation, loadings, backend)

    if len(short := np.delete(np.arange(recent.shape[1]), core)):
        values = np.nan_to_num(recent[:, short])
        short = short[backend.panel.standardize(values, workers=options.workers).order]
        factors = structure.factor_returns(recent.take(columns, axis=1))
        typical = structure.exposures / deviation[:, None]
        exposures = regress_on_factors(recent.take(short, axis=1), factors, typical)
        precisions = np.pad(structure.precisions, (0, len(short)))
        exposures = np.concatenate([structure.exposures, exposures])
        structure = Structure.of(exposures, precisions, structure.variances)
        columns = np.concatenate([columns, short])
    return Estimate(structure, columns, subspace.has_market)


def _fullest_block(returns: np.ndarray, unknown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latest rows, and the stocks that are all but complete in them, that hold most returns.

    Stocks count for more than rows, so a short history that most stocks share beats a long one
    that a few have.
    """
    traded = np.flatnonzero(~unknown.all(axis=1))
    best, found = 0.0, None
    for length in np.unique(
        np.geomspace(min(_LEAST_RETURNS, len(traded)), len(traded), 24).round().astype(int)
    ):
        rows = traded[-length:]
        shares = 1 - unknown[rows].mean(axis=0)
        stocks = np.flatnonzero(shares >= _COMPLETE * np.sort(shares)[-2])
        if (size := shares[stocks].sum() ** 2 * length) > best:
            best, found = size, (rows, stocks)
    if found is not None:
        rows, stocks = found
        block = returns[np.ix_(rows, stocks)]
        stocks = stocks[np.fmin.reduce(block) < np.fmax.reduce(block)]
        if len(stocks) > 1:
            return rows[~unknown[np.ix_(rows, stocks)].all(axis=1)], stocks
    raise ValueError("factors need 2 stocks or more whose recent returns are not constant")


def _filled(returns: np.ndarray) -> np.ndarray:
    """The returns with the day's median in each gap, in place."""
    days = np.flatnonzero(np.isnan(returns).any(axis=1))
    ordered = np.sort(returns[days], axis=1)
    middle = (np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True) - 1) // 2
    medians = np.take_along_axis(ordered, middle, axis=1)
    returns[days] = np.where(np.isnan(returns[days]), medians, returns[days])
    return returns
