"""Which of a table's fields to read, by their roles and the user's options."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Protocol

import numpy as np
import pandas as pd

from comove.io._blocks import EXACT, Layer
from comove.io._evidence import looks_like_evidence, role_by_values
from comove.io._headers import column_called
from comove.io._numerals import Reading, holds_numbers
from comove.io._options import Hints, Unsettled
from comove.io._table import Table
from comove.io._vendors import ADJUSTING, FACTORS, FIELDS, Role, every, key, meanings
from comove.runtime._messages import listed

_SIGNED = {key(name) for name in every("signed")}
_ADJUSTERS: tuple[Role, ...] = ("returns", *FACTORS)


class Spread(Protocol):
    """A table's ``fields``, each of which can be laid out as ``labels`` x ``tickers``.

    A long table also has each stock's line, and the cell to which each price went.
    """

    labels: pd.Index
    tickers: list[str]
    fields: list[str]
    lines: list[str] | None
    cells: tuple[np.ndarray, np.ndarray] | None

    def holds_numbers(self, field: str) -> bool:
        """Whether a field is one of numbers."""

    def matrix(self, field: str, reading: Reading, exact: bool) -> np.ndarray:
        """One field, labels x stocks. If ``exact``, two values for one cell must agree."""

    def place(self, label: int) -> str:
        """Where a label first stands in the file."""


class Across:
    """The ``Spread`` of a table in which each column is one field of one stock."""

    lines: list[str] | None = None
    cells: tuple[np.ndarray, np.ndarray] | None = None

    def __init__(self, table: Table, labels: pd.Series, pairs: dict[int, tuple[str, str]]) -> None:
        self._table, self.labels = table, pd.Index(labels)
        self.tickers = list(dict.fromkeys(ticker for ticker, _ in pairs.values()))
        positions = {ticker: at for at, ticker in enumerate(self.tickers)}
        self._columns: dict[str, list[tuple[int, int]]] = {}
        for at, (ticker, field) in pairs.items():
            self._columns.setdefault(field, []).append((at, positions[ticker]))
        self.fields = list(self._columns)

    def holds_numbers(self, field: str) -> bool:
        return holds_numbers(self._table.column(self._columns[field][0][0]))

    def matrix(self, field: str, reading: Reading, exact: bool) -> np.ndarray:
        columns, stocks = map(list, zip(*self._columns[field], strict=True))
        if exact:
            refuse_repeats([f"{self.tickers[at]} {field}" for at in stocks])
        values = np.full((len(self.labels), len(self.tickers)), np.nan, order="F")
        values[:, stocks] = self._table.numbers(columns, reading)
        return values

    def place(self, label: int) -> str:
        return self._table.place(label)


class Fields:
    """The fields of a spread, whose table has these ``names``."""

    def __init__(self, spread: Spread, names: list[str], hints: Hints) -> None:
        self._spread, self._hints = spread, hints
        # Beside tickers, a name of one letter is a field's.
        known = meanings(tuple(spread.fields), True) | meanings(tuple(names))
        ranked = sorted(known.keys() & spread.fields, key=lambda field: known[field].rank)
        self._roles = {field: known[field].role for field in ranked}

    def layers(self, reading: Reading) -> dict[Role, Layer]:
        """A layer for each role, in which a stock has the best field that it has any values of."""
        layers: dict[Role, Layer] = {}
        for role, fields in self._wanted().items():
            settled = "adjusted" in layers and all(layers["adjusted"].fields)
            if fields and (role in ("close", "volume") or not settled):
                own = {"returns": "percent", "close": reading, "adjusted": reading}
                layers[role] = self._layer(fields, own.get(role, "lenient"), role in EXACT)
        return layers

    def weigh_others(
        self, layers: dict[Role, Layer], ordered: Callable[[np.ndarray, bool], np.ndarray]
    ) -> None:
        """Add the layer that ``adjust_by`` names, or refuse to pass over one that it should."""
        spread, hints = self._spread, self._hints

        def read(field: str) -> np.ndarray:
            return ordered(spread.matrix(field, "lenient", False), False)

        if hints.adjust_by is not None:
            values = read(field := self._called(hints.adjust_by, "adjust_by"))
            role = self._roles.get(field, "other")
            role = role if role in _ADJUSTERS else role_by_values(values, layers["close"].values)
            layers[role] = Layer(values, [field] * len(spread.tickers))
            return
        better = [role for role in layers if role in ("adjusted", *_ADJUSTERS)]
        if hints.field or hints.given != "prices" or any(any(layers[r].fields) for r in better):
            return
        if "close" not in layers or not (close := max(layers["close"].fields)):
            return
        for field in spread.fields:
            beside = ADJUSTING.search(field) and re.search(r"(?i)open|high|low|vol", field)
            if beside or field in (*self._roles, "", close) or not spread.holds_numbers(field):
                continue
            if what := looks_like_evidence(field, read(field), layers["close"].values):
                option = "field" if what == "an adjusted close" else "adjust_by"
                raise Unsettled(
                    f'{field!r} looks like {what}. Pass {option}="{field}" to use it, or '
                    f'field="{close}" for the prices as they stand',
                    **{option: field},
                )

    def _wanted(self) -> dict[Role, list[str]]:
        """The fields for each role, best first. Returns that are ``given`` pass as closes."""
        hints = self._hints
        wanted: dict[Role, list[str]] = {
            role: [field for field in self._roles if self._roles[field] == role]
            for role in FIELDS
            if role not in ("bar", "other")
        }
        returns, volume = wanted["returns"] + wanted["change"], wanted["volume"]
        # Among joined names, a bare ticker heads its prices.
        wanted["close"] += [""] * ("" in self._spread.fields)
        if hints.field is not None:
            field = self._called(hints.field, "field")
            priced = field in wanted["close"] + wanted["adjusted"]
            wanted = {"close": [field], "volume": volume * priced}
        elif hints.given != "prices":
            wanted = {"close": returns}
        elif hints.adjust_by is not None:
            wanted = {"close": wanted["close"], "volume": volume}
        if not (wanted["close"] or wanted.get("adjusted")):
            wanted["close"] = [self._only_field(bool(returns))]
        return wanted

    def _called(self, name: str, option: str) -> str:
        return self._spread.fields[column_called(name, [self._spread.fields], option)]

    def _only_field(self, has_returns: bool) -> str:
        """The one field of numbers, if there is just one and nothing speaks against it."""
        spread, prices = self._spread, self._hints.given == "prices"
        numeric = [field for field in spread.fields if spread.holds_numbers(field)]
        unknown = [field for field in numeric if field not in self._roles]
        if len(unknown) == len(numeric) == 1:
            return numeric[0]
        if has_returns and prices:
            raise Unsettled(
                'it holds returns; say which with given="simple" (0.01 is 1%), given="log" or '
                'given="percent" (1 is 1%)',
                given="simple",
            )
        bars = isinstance(spread, Across) and len(spread.tickers) == 1
        raise Unsettled(
            f"none of {listed(spread.fields, 12)} is known to hold "
            f"{'closing prices' if prices else 'returns'}; name the one that does with field="
            + ", or pass wide=True if each is a stock"
            * bars,
            **({"field": (unknown or numeric)[0]} if numeric else {}),
        )

    def _layer(self, fields: list[str], reading: Reading, exact: bool) -> Layer:
        def read(field: str) -> np.ndarray:
            values = self._spread.matrix(field, reading, exact)
            return np.abs(values, out=values) if key(field) in _SIGNED else values

        values = read(fields[0])
        used = np.full(values.shape[1], fields[0], object)
        for field in fields[1:]:
            if (empty := np.isnan(values).all(axis=0)).any():
                values[:, empty], used[empty] = read(field)[:, empty], field
        used[np.isnan(values).all(axis=0)] = ""
        return Layer(values, used.tolist())


def refuse_repeats(labels: list[str]) -> None:
    """Refuse two columns that would be one stock's prices."""
    if len(set(labels)) < len(labels):
        raise ValueError(
            f"column {Counter(labels).most_common(1)[0][0]!r} appears twice; remove one, or, if "
            "the header has a row of fields, name the price with field="
        )
