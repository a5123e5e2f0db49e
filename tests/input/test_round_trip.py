"""Random panels, written in random layouts and spellings, are read back as they were."""

import gzip

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import comove as cm

TICKERS = ["AAPL", "0050", "7203", "7203.T", "NA", "TRUE", "LOW", "BRK.B", "^GSPC", "EURUSD=X", "É"]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y%m%d",
    "%b %d, %Y",
    "%Y-%m-%d 00:00-05:00",
]


def random_panel(rng):
    tickers = rng.permutation(TICKERS)[: rng.integers(1, 8)].tolist()
    # Fourteen days reach past a twelfth, which tells the day from the month.
    days = pd.bdate_range(
        f"{rng.integers(1975, 2025)}-{rng.integers(1, 13)}-01", periods=rng.integers(14, 90)
    )
    walks = rng.normal(0, 0.02, (len(days), len(tickers))).cumsum(axis=0)
    values = np.round(np.exp(walks) * 10 ** rng.uniform(0.5, 5, len(tickers)), 2)
    values[1:][rng.random(values[1:].shape) < 0.1] = np.nan
    return pd.DataFrame(
        values, pd.DatetimeIndex(days, name="date", freq=None).as_unit("us"), tickers
    )


def tables(prices, rng):
    """The panel in some layout, as a table for each file."""
    case = rng.choice([str, str.lower, str.upper])
    fields = {"Open": prices + 1, "Close": prices, "Volume": prices.round() * 1000}
    if rng.random() < 0.5:
        fields |= {"Adj Close": prices, "Close": prices * 2}
    bars = pd.concat(
        {case(name): block for name, block in fields.items()}, axis=1, names=["Price", "Ticker"]
    )
    layout = rng.choice(["wide", "long", "fields first", "tickers first", "joined", "files"])
    if layout == "files":
        return {ticker: bars.xs(ticker, axis=1, level=1) for ticker in prices}
    table = {
        "wide": lambda: prices,
        "long": lambda: bars.stack(future_stack=True).reset_index("Ticker"),
        "fields first": lambda: bars,
        "tickers first": lambda: bars.swaplevel(axis=1).sort_index(axis=1),
        "joined": lambda: bars.set_axis([f"{ticker}.{field}" for field, ticker in bars], axis=1),
    }
    return {"prices": table[layout]()}


def save(table, stem, rng):
    table = table.iloc[:: rng.choice([1, -1])]
    suffix = rng.choice([".csv", ".csv", ".txt", ".csv.gz", ".xlsx", ".parquet"])
    path = stem.with_name(stem.name + suffix)
    if suffix == ".xlsx":
        return table.to_excel(path)
    if suffix == ".parquet":
        return table.to_parquet(path)
    marks = str.maketrans(
        dict(
            zip(
                ".,",
                [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")][rng.integers(5)],
                strict=True,
            )
        )
    )
    sign, gap = rng.choice(["", "", "$", "€ "]), rng.choice(["", "NA", "null", "#N/A", "-"])

    def written(cell):
        if isinstance(cell, str):
            return cell
        return gap if np.isnan(cell) else sign + f"{cell:,.2f}".translate(marks)

    table = table.map(written).set_axis(table.index.strftime(str(rng.choice(DATES))))
    text = table.to_csv(sep=str(rng.choice(list(",;\t|"))), quoting=int(rng.integers(2)))
    text = rng.choice(["", "", "Daily prices\n\n"]) + text + rng.choice(["", "\n\n"])
    content = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    return path.write_bytes(gzip.compress(content) if suffix.endswith("gz") else content)


@pytest.mark.parametrize("seed", range(260))
def test_round_trip(tmp_path, seed):
    rng = np.random.default_rng(seed)
    prices = random_panel(rng)
    for name, table in tables(prices, rng).items():
        save(table, tmp_path / name, rng)
    assert_frame_equal(cm.read_prices(tmp_path), prices, check_like=True, rtol=1e-14)
