"""Small files that recreate faults from public bug reports and real exports."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

CASES = Path(__file__).parent / "cases"


def read(name, **options):
    with warnings.catch_warnings(action="error"):
        return cm.read_prices(CASES / name, **options)


def simple(name, **options):
    return cm.returns(read(name, **options), "simple")


def record(result):
    return "\n".join(f"{row.ticker}: {row.finding}" for row in result.audit.itertuples())


@pytest.mark.parametrize(
    ("name", "shape", "ticker", "first", "last"),
    [
        ("own_dates.csv", (14, 3), "TAZU JP Equity", 1880, 1917),
        ("own_dates_refused.xlsx", (11, 2), "RUNE", 75, 76.99),
        ("board_as_ticker.csv", (9, 1), "NERO", 23.48, 21.72),
        ("series.csv", (6, 3), "INDRA", 52.18, 49.64),
        ("series.csv", (6, 3), "JALAM", 58.63, 56.14),
        ("local_headers.csv", (10, 1), "local_headers", 52, 52.13),
        ("suffixed_volume.csv", (10, 1), "suffixed_volume", 143, 143.04),
        ("csmar.txt", (7, 3), "009941", 7.81, 7.57),
        ("unix_names.csv", (9, 1), "unix_names", 22, 22.13),
        ("unnamed.csv", (8, 2), "CAIR", 28.69, 28.96),
        ("binary.feather", (8, 2), "ABEL", 35.34, 35.35),
        ("zipped.zip", (8, 2), "FLAX", 87.1, 90.37),
        ("ragged_sheet.xlsx", (8, 3), "MERE", 41.67, 43.15),
        ("undated_row.csv", (9, 1), "undated_row", 9, 8.73),
    ],
)
def test_read_with_no_option(name, shape, ticker, first, last):
    prices = read(name)
    assert prices.shape == shape
    assert prices[ticker].dropna().iloc[[0, -1]].tolist() == [first, last]


@pytest.mark.parametrize(
    ("name", "ticker", "date", "value", "evidence"),
    [
        ("returns_beside_price.csv", "70012", "2019-04-11", -0.032084, "RET"),
        ("factor_beside_price.csv", "ROVE", "2018-02-13", 0.019019, "ajexdi"),
        ("adjusted_missed.csv", "99010", "2023-03-21", 0.013103, "AdjustmentClose"),
    ],
)
def test_the_best_evidence_wins(name, ticker, date, value, evidence):
    result = simple(name)
    assert result.frame.loc[date, ticker] == pytest.approx(value, abs=5e-7)
    assert evidence in record(result)
    assert evidence in result.summary()


def test_returns_are_scaled_to_end_at_the_last_price():
    assert read("returns_beside_price.csv").iloc[-1].tolist() == [59.49, 36.09, 69.9]
    assert read("returns_beside_price.csv", field="PRC").iloc[0, 1] == 48.7125


def test_each_stock_keeps_its_own_dates():
    meld = read("own_dates.csv")["MELD LN Equity"]
    np.testing.assert_equal(meld["2022-03-17":"2022-03-18"].tolist(), [np.nan, 214])
    book = read("own_dates_refused.xlsx")
    assert book["RUNE"].first_valid_index() == pd.Timestamp("2021-06-16")
    assert book["HALM"].last_valid_index() == pd.Timestamp("2021-06-24")


def test_padding():
    [row] = simple("padded.csv").audit.itertuples()
    assert (row.ticker, row.date, row.action) == ("CYNE", pd.Timestamp("2020-02-24"), "left out")


def test_dates():
    assert list(read("evening_stamps.csv").index) == list(
        pd.bdate_range("2023-03-13", "2023-04-07")
    )
    assert "2023-03-12 23:00:00 to 2023-03-13" in record(simple("evening_stamps.csv"))
    assert list(read("mixed_unix.csv").index) == list(pd.date_range("2024-12-26", "2025-01-06"))
    assert read("unix_names.csv").index[0] == pd.Timestamp("2023-02-13")


def test_two_calendars_of_month_ends():
    result = simple("two_period_ends.csv")
    assert result.frame.shape == (29, 4)
    assert list(result.audit["action"]) == ["aligned"]
    assert result.frame["OPAL"].iloc[0] == pytest.approx(-0.025955, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("board_as_ticker.csv", "NERO: the main line, 'TQBR'; left out: 'SMAL'"),
        ("series.csv", "JALAM: the main line, 'EQ'; left out: 'N2'"),
        ("negative_adjusted.csv", "WOLD: 8 prices are not positive"),
        ("undated_row.csv", "line 11 left out"),
    ],
)
def test_what_is_chosen_or_left_out_is_recorded_and_warned_of(name, text):
    prices = read(name)
    with pytest.warns(cm.DataWarning):
        assert text in record(cm.returns(prices))


def test_letter_codes():
    frame = simple("letter_codes.csv", given="simple").frame
    assert frame.loc["2010-01-05", "72001"] == pytest.approx(-0.015979)


@pytest.mark.parametrize(
    ("name", "advice", "options", "rows", "ends"),
    [
        (
            "no_header.csv",
            'names="date,open,high,low,close,volume"',
            {"names": ["date", "open", "high", "low", "close", "volume"]},
            9,
            [26000, 26044],
        ),
        ("gbk.csv", 'encoding="gbk"', {"encoding": "gbk"}, 110, [16, 16.46]),
    ],
)
def test_the_advice_reads_the_file(name, advice, options, rows, ends):
    with pytest.raises(ValueError, match=advice):
        read(name)
    prices = read(name, **options)
    assert (prices.shape, prices.iloc[[0, -1], 0].tolist()) == ((rows, 1), ends)


def test_years_across():
    with pytest.raises(ValueError, match="dates run across"):
        read("years_across.xlsx")


def test_members_without_prices():
    with pytest.warns(cm.DataWarning, match=r"BIRK\.B.*FINT\.A.*'BIRK-B'") as caught:
        history = cm.rolling(
            read("members.csv"), 30, 20, members=CASES / "members.members.csv", only="pca"
        )
    assert len(caught) == 1
    found = history.audit.groupby("ticker")["finding"].first()
    assert list(found.index) == ["BIRK.B", "FINT.A"]
    assert "'FINT-A'" in found["FINT.A"]


@pytest.mark.parametrize(
    "name",
    sorted(
        {path.name for path in CASES.glob("*.csv")}
        - {"gbk.csv", "no_header.csv", "letter_codes.csv", "members.members.csv"}
    ),
)
@pytest.mark.parametrize("options", [{}, {"index_col": 0}], ids=["plain", "indexed"])
def test_a_frame_and_its_file_give_the_same_returns(name, options):
    ours, theirs = (
        cm.returns(pd.read_csv(CASES / name, **options)).frame,
        cm.returns(read(name)).frame,
    )
    ours.columns = theirs.columns if ours.shape[1] == 1 else ours.columns.astype(str)
    assert_frame_equal(ours, theirs, check_names=False, check_index_type=False)
