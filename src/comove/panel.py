"""Labelled arrays, in and out, for every method.

:func:`as_panel` takes the labels off, and :class:`Labels` puts them back. An array has none, gives
arrays, and never touches pandas.
"""

from __future__ import annotations

import datetime
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, cast

import numpy as np

from comove._backend import BackendName, choose_backend
from comove._contracts.panel import Standardized
from comove._kinds import Kind
from comove.runtime._checks import as_floats, check_finite
from comove.runtime._frozen import detached
from comove.runtime._memory import require_memory
from comove.runtime._messages import listed, spell

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeVar

    # A result is generic in what it gives: frames and series, or arrays for both.
    Table = TypeVar("Table", default=pd.DataFrame)
    Column = TypeVar("Column", default=pd.Series)
else:
    from typing import TypeVar

    Table, Column = TypeVar("Table"), TypeVar("Column")

__all__: list[str] = []


class Frame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Any: ...


class Cleaned(Protocol):
    """What this layer needs of a ``Returns``."""

    @property
    def frame(self) -> pd.DataFrame: ...
    @property
    def prices(self) -> pd.DataFrame: ...
    @property
    def kind(self) -> Kind: ...


Labelled: TypeAlias = Cleaned | Frame
Bare: TypeAlias = np.ndarray | Sequence[Sequence[float]]
Data: TypeAlias = Labelled | Bare
Weights: TypeAlias = "Mapping[Any, float] | pd.Series | Frame | np.ndarray | list[float]"
# Labels, or the name of a numbered axis, or that name and the numbers.
Axis: TypeAlias = "pd.Index | str | tuple[str, np.ndarray] | None"


@dataclass(frozen=True, eq=False)
class Labels(Generic[Table, Column]):
    """A panel's dates and tickers. Without them, a date is a row number and a stock a column's."""

    n_stocks: int
    dates: pd.Index | None = None
    tickers: pd.Index | None = None

    def frame(self, values: np.ndarray, rows: Axis, columns: Axis, *, kept: bool = False) -> Table:
        """A labelled matrix. ``kept`` says that a result holds ``values``, which must stay."""
        if self.tickers is None:
            return cast("Table", detached(values) if kept else values)
        import pandas as pd

        axes = map(_as_index, (rows, columns), values.shape)
        return pd.DataFrame(values, *axes, copy=kept)

    def series(self, values: np.ndarray, rows: Axis, name: str | None = None) -> Column:
        """A labelled copy of a vector."""
        if self.tickers is None:
            return cast("Column", values.copy())
        import pandas as pd

        return pd.Series(values, _as_index(rows, len(values)), name=name, copy=True)

    def table(self, **columns: Any) -> Table:
        """Named columns as a DataFrame or, without labels, as a structured array."""
        if self.tickers is None:
            fields = np.dtype([(name, values.dtype) for name, values in columns.items()])
            records = np.rec.fromarrays(list(columns.values()), fields)
            return cast("Table", records.view(fields, np.ndarray))
        import pandas as pd

        return pd.DataFrame(columns)

    def indexed(self, table: Table, rows: Axis) -> Table:
        """A :meth:`table` with its rows labelled."""
        if self.tickers is None:
            return table
        frame = cast("pd.DataFrame", table)
        return cast("Table", frame.set_axis(_as_index(rows, len(frame))))

    def stocks(self, columns: np.ndarray) -> np.ndarray | pd.Index:
        """What these columns are called."""
        return columns if self.tickers is None else self.tickers[columns].to_flat_index()

    def days(self, rows: np.ndarray) -> np.ndarray | pd.Index:
        """What these rows are called."""
        return rows if self.dates is None else self.dates[rows]

    def name(self, column: int) -> str:
        """A column as an error message names it."""
        return f"column {column if self.tickers is None else repr(self.tickers.tolist()[column])}"

    def column(self, stock: Hashable) -> int:
        """Where a stock stands."""
        return int(self.columns([stock])[0])

    def columns(self, stocks: Sequence[Hashable]) -> np.ndarray:
        """Where some stocks stand, or a KeyError that names those that are not here."""
        if self.tickers is None:
            return np.array(
                [_position(each, self.n_stocks, "stock is a column") for each in stocks]
            )
        tickers = self.tickers.to_flat_index()
        if unknown := [stock for stock in stocks if stock not in tickers]:
            raise KeyError(
                f"{listed(map(repr, unknown))} {'is' if len(unknown) == 1 else 'are'} not among "
                f"the {self.n_stocks:,} stocks, whose tickers begin "
                f"{', '.join(map(repr, tickers[:3].tolist()))}{near_spellings(unknown, tickers)}"
            )
        return np.array([tickers.get_loc(stock) for stock in stocks], int)

    def row(self, date: object, n_days: int) -> int:
        """Where a date stands."""
        if self.dates is None:
            return _position(date, n_days, "date is a row")
        label = _as_label(date, self.dates)
        rows = np.arange(n_days)[self.dates.get_loc(label)] if label in self.dates else np.empty(0)
        if np.size(rows) != 1:
            raise KeyError(
                f"{date!r} names {np.size(rows)} of the fitted dates, which run from "
                f"{spell(self.dates[0])} to {spell(self.dates[-1])}"
            )
        return int(np.ravel(rows)[0])

    def weights(
        self, holding: Weights | Hashable, left_out: Mapping[Hashable, str] = {}
    ) -> np.ndarray:
        """One weight a stock, from weights by ticker, from a whole vector, or from one ticker.

        ``left_out`` says why some stocks are not here.
        """
        weights = np.zeros(self.n_stocks)
        if (pairs := _weights_by_stock(holding)) is not None:
            for stock, weight in pairs:
                if not isinstance(weight, Real | np.bool_) or not np.isfinite(float(weight)):
                    raise ValueError(
                        f"weights must be finite numbers, and {stock!r} has {weight!r}"
                    )
                if weight and stock in left_out:
                    raise KeyError(f"{stock!r} is held, but was left out, since {left_out[stock]}")
            pairs = [pair for pair in pairs if pair[0] not in left_out]
            np.add.at(
                weights,
                self.columns([stock for stock, _ in pairs]).astype(int),
                [float(weight) for _, weight in pairs],
            )
        elif isinstance(holding, list) or len(getattr(holding, "shape", ())) > 0:
            weights = as_floats(holding, "weights", ("stocks",)).copy()
            check_finite(weights, "weights")
            if len(weights) != self.n_stocks:
                raise ValueError(
                    f"there are {len(weights)} weights for {self.n_stocks} stocks; give some "
                    "stocks' weights by ticker"
                )
        else:
            weights[self.column(cast("Hashable", holding))] = 1
        return weights

    def align(self, panel: Panel) -> Panel:
        """Other returns with these stocks, in this order. Extra stocks are dropped."""
        theirs = panel.labels
        if self.tickers is None or theirs.tickers is None:
            if theirs.n_stocks != self.n_stocks:
                raise ValueError(
                    f"these returns have {theirs.n_stocks} columns, and the fit had {self.n_stocks}"
                )
            return panel
        if theirs.tickers.equals(self.tickers):
            return panel
        columns = theirs.tickers.get_indexer(self.tickers)
        if len(missing := self.tickers[columns < 0]):
            raise ValueError(
                f"these returns lack {len(missing)} of the fitted stocks: {listed(missing, 5)}"
            )
        return Panel.of(panel.values[:, columns], theirs.dates, self.tickers)


@dataclass(frozen=True, eq=False)
class Panel:
    """Float64 values, days x stocks, with their labels and the ``Returns`` that held them, if any.

    ``values`` may be the caller's own array: never write to it, and never keep it in a result.
    """

    values: np.ndarray
    labels: Labels[Any, Any]
    returns: Cleaned | None = None

    @classmethod
    def of(
        cls, values: np.ndarray, dates: pd.Index | None = None, tickers: pd.Index | None = None
    ) -> Panel:
        return cls(values, Labels(values.shape[1], dates, tickers))

    def require_finite(self) -> None:
        """Raise a ValueError that names the first NaN or infinity, if there is one."""
        finite = np.isfinite(self.values)
        if finite.all():
            return
        row, column = map(int, np.unravel_index(finite.argmin(), finite.shape))
        fault = "NaN" if np.isnan(self.values[row, column]) else "infinity"
        dates = self.labels.dates
        where = f"in row {row}" if dates is None else f"at {spell(dates[row])}"
        raise ValueError(
            f"{self.labels.name(column)} holds {fault} {where}; comove.returns fills short gaps "
            "and leaves out stocks with long ones"
        )


def as_panel(data: Data) -> Panel:
    """Take a ``Returns``, a pandas or polars frame, or an array, and change none of its values."""
    # pandas is slow to import, and data that needs it cannot exist before it is imported.
    if isinstance(data, np.ndarray) or not ("pandas" in sys.modules or hasattr(data, "columns")):
        return Panel.of(as_floats(data, "returns", ("days", "stocks")))
    from comove._frames import as_frame

    returns = cast("Cleaned", data) if is_cleaned(data) else None
    if returns is None and not hasattr(data, "columns"):
        return Panel.of(as_floats(data, "returns", ("days", "stocks")))
    frame = as_frame(data) if returns is None else returns.frame
    values = frame.to_numpy()
    if values.dtype.kind == "O":
        values = frame.to_numpy(object, na_value=np.nan)
    values = as_floats(values, "returns", ("days", "stocks"))
    return Panel(values, Labels(values.shape[1], frame.index, frame.columns), returns)


def is_cleaned(data: object) -> bool:
    """Whether this is a ``Returns``, whose class lies in a higher layer."""
    return hasattr(type(data), "summary") and hasattr(data, "audit")


def standardized(
    panel: Panel, backend: BackendName, workers: int | None, *, any_signal: bool = False
) -> Standardized:
    """The panel's standardised series, or a ValueError that says why it cannot be analysed.

    Unless ``any_signal``, what is plainly not returns is refused too.
    """
    days, stocks = panel.values.shape
    if days < 3:
        raise ValueError(f"at least 3 days of returns are needed, and there are {days}")
    require_memory(8 * days * stocks, f"Standardising {stocks:,} stocks x {days:,} days")
    result = choose_backend(backend).panel.standardize(panel.values, workers=workers)
    usable = result.low < result.high
    if not usable.all():
        panel.require_finite()
        raise ValueError(
            f"{panel.labels.name(int(usable.argmin()))} is constant; drop it, or let "
            "comove.returns leave it out"
        )
    if not any_signal and panel.returns is None:
        refuse_matrix(panel.values)
        refuse_prices(result.series, signed=result.low.min() < 0)
    return result


def refuse_matrix(values: np.ndarray) -> None:
    """Returns are never symmetric, so a symmetric matrix here was passed in the wrong place."""
    square = values.shape[0] == values.shape[1] > 2 and values.diagonal().min() > 0
    if square and np.allclose(values[:8], values[:, :8].T, rtol=1e-5, atol=0):
        raise ValueError(
            "this is a symmetric matrix, not returns. For a correlation or covariance matrix, "
            "call comove.network(matrix=...)"
        )


def refuse_prices(series: np.ndarray, signed: bool) -> None:
    """Refuse standardised series, stocks x days, whose typical lag-1 autocorrelation is near 1."""
    days, some = series.shape[1], series[:: 1 + len(series) // 8]
    persistence = sorted(np.vecdot(some[:, 1:], some[:, :-1]).tolist())[len(some) // 2] / days
    # A short random walk's sample autocorrelation falls short of 1 by about 5 / T. Returns have
    # both signs, and then the evidence must also stand clear of their own sampling error.
    if persistence > max(0.5, 0.9 - 10 / days, signed * 4.5 / days**0.5):
        raise ValueError(
            "these look like prices, not returns: each value follows the one before. Call "
            "comove.returns(prices) first"
        )


def refuse_other_scale(values: np.ndarray, deviation: np.ndarray) -> None:
    """Refuse later rows in which the typical stock is far outside anything that a fit has seen."""
    with np.errstate(invalid="ignore", over="ignore"):
        far = np.abs(values[[0, -1]]) > 200 * deviation
    if (2 * far.sum(axis=1) > np.isfinite(values[[0, -1]]).sum(axis=1)).all():
        raise ValueError(
            "these look like prices, not returns: most values are over 200 standard deviations "
            "of the fitted returns. Call comove.returns(prices) first"
        )


def near_spellings(names: Sequence[Hashable], known: Sequence[Hashable]) -> str:
    """A sentence, to end a message, on what the first few ``names`` may have been meant for."""
    folded = {str(name).casefold(): name for name in known}
    guesses = [
        f"{' or '.join(repr(folded[match]) for match in matches)} for {name!r}"
        for name in names[:8]
        if (matches := get_close_matches(str(name).casefold(), folded, 2, 0.65))
    ]
    return f". Did you mean {'; '.join(guesses)}?" if guesses else ""


def _as_index(axis: Axis, length: int) -> pd.Index | None:
    import pandas as pd

    if isinstance(axis, str):
        return pd.RangeIndex(length, name=axis)
    if isinstance(axis, tuple):
        return pd.Index(axis[1], name=axis[0])
    return axis if axis is None else axis.view()  # Naming a view leaves the original as it is.


def _as_label(date: object, dates: pd.Index) -> object:
    """pandas does not find a ``datetime.date`` among timestamps, but it finds its text."""
    plain = isinstance(date, datetime.date) and not isinstance(date, datetime.datetime)
    return str(date) if plain and dates.dtype.kind == "M" else date


def _position(value: object, length: int, meaning: str) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < length:
        raise KeyError(
            f"this result came from an array, so a {meaning} number from 0 to {length - 1}, "
            f"not {value!r}"
        )
    return int(value)


def _weights_by_stock(holding: Any) -> list[tuple[Hashable, Any]] | None:
    """The (stock, weight) pairs of a mapping, a Series, or a pandas or polars frame."""
    if not hasattr(holding, "columns"):
        return list(holding.items()) if hasattr(holding, "items") else None
    from comove._frames import as_pandas

    frame = as_pandas(holding)
    numbers = frame.select_dtypes("number")
    if frame.shape[1] == 2 and numbers.shape[1] == 1:
        stocks = frame.drop(columns=numbers.columns).iloc[:, 0]
        return list(zip(stocks, numbers.iloc[:, 0], strict=True))
    if frame.shape[1] == 1 and (len(frame) > 1 or frame.index.dtype.kind == "O"):
        return list(frame.iloc[:, 0].items())
    if len(frame) == 1:
        return list(frame.iloc[0].items())
    raise ValueError(
        "a frame of weights must have a column of tickers and one of weights, or one row with a "
        f"column for each ticker; this one has the columns {listed(frame.columns)}"
    )
