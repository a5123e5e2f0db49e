"""What a history keeps of a window's linear fit, and how that is applied to the days after it."""

from typing import NamedTuple

import numpy as np

from comove._backend import choose_backend
from comove.cleaning._gaps import unusable
from comove.cleaning._jumps import Jumps
from comove.cleaning._quotes import Quotes
from comove.cleaning._returns import Rules
from comove.cleaning._splits import Choices
from comove.history._plan import Plan
from comove.io._audit import Findings
from comove.risk._daily import advance, is_doubtful
from comove.risk._record import Series
from comove.risk._state import Position
from comove.risk._structure import Structure
from comove.risk._variance import filtered


class Fit(NamedTuple):
    """Components or factors of the panel's ``columns``, which are in the fit's own order.

    ``position`` is where the stocks stood on the as-of date. Only components have a ``mean``.
    Only factors have the ``averages`` of a volatility forecast, and the columns that were
    ``cleaned`` together, from which their model can be built again.
    """

    columns: np.ndarray
    exposures: np.ndarray
    precisions: np.ndarray
    variances: np.ndarray
    position: Position
    mean: np.ndarray | None = None
    averages: np.ndarray | None = None
    cleaned: np.ndarray | None = None

    @property
    def structure(self) -> Structure:
        """Deriving the portfolios halves what a long history holds."""
        return Structure.of(self.exposures, self.precisions, self.variances)


class Applied(NamedTuple):
    """A fit's out-of-sample days: days x k, days x its stocks, and for factors days x k again."""

    sources: np.ndarray
    residuals: np.ndarray
    volatility: np.ndarray | None


class Stretch(NamedTuple):
    """A window's quotes and those after it. Returns are taken between the rows ``ends``, and
    ``ends[fitted]`` is the as-of row.
    """

    quotes: Quotes
    ends: np.ndarray
    fitted: int

    def position(self, columns: np.ndarray, returns: np.ndarray, structure: Structure) -> Position:
        """Where ``columns`` stand on the as-of row, given their cleaned ``returns`` up to it."""
        as_of, values = self.ends[self.fitted], self.quotes.values
        latest = np.full(len(columns), as_of)
        absent = unusable(values[as_of, columns])
        latest[absent] -= unusable(values[as_of::-1, columns[absent]]).argmin(axis=0)
        missed = np.minimum(self.fitted - self.ends.searchsorted(latest), len(returns))
        # Cleaning has filled these gaps with zeros, which say nothing of the factors.
        ages = np.arange(max(missed.max(), 1))[::-1, None]
        factors = structure.factor_returns(np.where(ages < missed, np.nan, returns[-len(ages) :]))
        return Position.after(values[latest, columns], missed, factors, structure)

    def later(
        self, columns: np.ndarray, rules: Rules
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, Choices]:
        """The prices after the as-of row, the ends of the periods in which any is quoted, which
        periods those are, and the choices of splits. Rows count from the as-of row.
        """
        as_of = self.ends[self.fitted]
        quotes, ends = (
            self.quotes.take(slice(as_of, None), columns),
            self.ends[self.fitted :] - as_of,
        )
        missing = unusable(quotes.values)
        traded = np.diff((~missing.all(axis=1)).cumsum()[ends]) > 0
        ends = ends[1:][traded]
        choices = Choices.of(rules.splits, quotes.dates, quotes.tickers, missing)
        return quotes.values[1 : 1 + ends.max(initial=0)], ends, traded, choices


def apply_fit(fit: Fit, stretch: Stretch, plan: Plan) -> tuple[Applied, list[Findings]]:
    """The days after a fit, by the steps of ``FactorModel.update``, and the jumps on them."""
    prices, ends, traded, choices = stretch.later(fit.columns, plan.rules)
    sources = np.full((len(traded), fit.exposures.shape[1]), np.nan)
    residuals, findings = np.full((len(traded), len(fit.columns)), np.nan), []
    if len(ends):
        kind = plan.rules.kind if fit.averages is None else "simple"
        catch_up = plan.given == "prices"
        rows, _, jumps = advance(fit.structure, fit.position, prices, ends, choices, kind, catch_up)
        sources[traded], residuals[traded], _ = Series.of(rows.values, len(fit.columns))
        findings = _jumps_found(jumps, stretch.ends[stretch.fitted], fit.columns)
    if fit.averages is None:
        return Applied(sources, residuals, None), findings
    # A close's forecast is the one for the next day, so the last close needs a day after it.
    days = np.pad(sources, ((0, 1), (0, 0)), constant_values=np.nan)
    filtered(
        days, fit.averages, choose_backend(plan.backend).risk, variances := np.empty_like(days)
    )
    return Applied(sources, residuals, np.sqrt(variances[1:])), findings


def _jumps_found(jumps: Jumps, as_of: int, columns: np.ndarray) -> list[Findings]:
    split, doubtful = jumps.verdict == "adjust", is_doubtful(jumps)
    found = []
    for action, chosen, note in (
        ("adjusted", split, "out of sample"),
        ("kept", doubtful, "out of sample, and not counted in the sources"),
        ("kept", ~split & ~doubtful, "out of sample"),
    ):
        if len((some := jumps.where(chosen)).row):
            texts = [f"{text}, {note}" for text in some.describe()]
            found.append(Findings(action, texts, some.row + as_of, columns[some.column]))
    return found
