"""Books and labels, as people save them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from real_data import shared

import comove as cm
from comove.io._tickers import match_tickers

BOOK = {"AAPL": 0.625, "0050": 0.405, "NA": -0.03}
SAVED = {
    "plain": "ticker,weight\nAAPL,0.625\n0050,0.405\nNA,-0.03\n",
    "trailing minus": "ticker,weight\nAAPL,0.625\n0050,0.405\nNA,0.03-\n",
    "no header": "AAPL,0.625\n0050,0.405\nNA,-0.03\n",
    "empty corner": ",0\nAAPL,0.625\n0050,0.405\nNA,-0.03\n",
    "unknown names": "Osake\tOsuus\nAAPL\t0.625\n0050\t0.405\nNA\t-0.03\n",
    "German": "Depot Müller\nStand;31.12.2024\n\nSymbol;Name;Gewicht\nAAPL;Apple;62,5 %\n"
    "0050;Top 50;40,5 %\nNA;Bank;-3,0 %\nSumme;;100,0 %\n",
    "percent by its size": "Symbol,Weight (%)\nAAPL,62.5\n0050,40.5\nNA,(3.0)\n,100\n",
    "lots and a note": "Ticker,Wgt\nAAPL,50%\n0050,40.5%\nAAPL,12.5%\n\nNA,(3%)\nSource: me\n",
    "sides": "Ticker,Side,Weight\nAAPL,Long,0.625\n0050,Long,0.405\nNA,Short,0.03\nTotal,,1.06\n",
    "subtotals": "ticker,weight\nAAPL,0.625\n0050,0.405\nLong total,1.03\nNA,-0.03\n"
    "Short total,-0.03\nGrand Total,1\n",
    "a fund's": "Name,Ticker,Price,Market Value,Benchmark Weight,Weight\nApple,AAPL,9,625,1,62.5\n"
    "Top,0050,8,405,2,40.5\nBank,NA,7,-30,3,-3\nTotal,,,1000,,100\n",
    "row numbers": ",ticker,w\n0,AAPL,0.625\n1,0050,0.405\n2,NA,-0.03\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_book_as_saved(way):
    book = cm.read_portfolio(io.BytesIO(SAVED[way].encode("cp1252")))
    assert (book.to_dict(), book.name) == (pytest.approx(BOOK), "weight")


def test_a_workbook(tmp_path):
    rows = [
        ["My book", None],
        [None, None],
        ["Code", "Value"],
        [7203, 1500.5],
        ["TOTAL", "(200)"],
        ["Total", 1300.5],
    ]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes", index=False, header=False)
        pd.DataFrame(rows).to_excel(book, startcol=1, index=False, header=False)
    book = cm.read_portfolio(tmp_path / "book.xlsx")
    assert (book.to_dict(), book.name) == ({"7203": 1500.5, "TOTAL": -200}, "value")


def test_a_title_or_a_holding_is_not_taken_for_the_header():
    text = "Account ID,12345\n\nStock,Weight\nAAPL,0.5\nRIC,0.25\nCODE,0.25\n"
    assert list(cm.read_portfolio(io.StringIO(text)).index) == ["AAPL", "RIC", "CODE"]


def test_quantities_at_their_prices():
    text = 'Symbol,Quantity,Last Price\nA,"1,000",$2.50\nB,-10,$30.00\n'
    assert cm.read_portfolio(io.StringIO(text)).to_dict() == {"A": 2500, "B": -300}


@pytest.mark.parametrize(
    "source",
    [
        BOOK,
        pd.Series(BOOK),
        pd.Series(BOOK).to_frame("weight"),
        pd.DataFrame([BOOK]),
        pd.DataFrame({"size": BOOK.values(), "symbol": list(BOOK)}),
        pl.DataFrame({"ticker": list(BOOK), "weight": list(BOOK.values())}),
        pl.DataFrame([BOOK]),
    ],
    ids=lambda source: type(source).__name__,
)
def test_a_book_in_memory(source):
    assert cm.read_portfolio(source).to_dict() == BOOK


def test_a_mappings_numbers_are_taken_as_they_are():
    assert cm.read_portfolio({"A": 60, "B": 40}).tolist() == [60, 40]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ticker,weight\nA,0.5\nB,\n", "line 3 has no weight for B"),
        ("ticker,weight\nA,0.5\n,0.2\nB,0.3\n", "line 3 has a number but no ticker"),
        ("ticker,weight\nA,0.5\nB,half\nC,0.1\n", "'half' in column 'weight', line 3"),
        ("ticker,weight\nA,50%\nB,50\n", "line 3 has no % sign"),
        ("name,weight\nApple Inc,\nIBM,0.5\n", "line 2 has no weight for Apple Inc"),
        ("ticker,shares\nA,100\n", "seems to count shares"),
        ("ticker,old weight,new weight\nA,1,2\n", "name one with field="),
        ("ticker;value\nA;1.234\nB;987\n", "decimal="),
        ("ticker,weight\nA,0,5\nB,0,5\n", "no name"),
        ("ticker,weight\n", "no holdings"),
        ("A\nB\n", "a column of tickers, and another"),
    ],
)
def test_a_doubtful_book_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        cm.read_portfolio(io.StringIO(text))


def test_a_missing_weight_in_memory_is_refused():
    with pytest.raises(ValueError, match="no number for B"):
        cm.read_portfolio(pd.Series({"A": 0.5, "B": pd.NA}))


LABELS = pd.DataFrame(
    {"name": ["Toyota", "Top 50"], "sector": ["Cars", np.nan]},
    pd.Index(["7203", "0050"], name="ticker"),
)


@pytest.mark.parametrize(
    "source",
    [
        lambda: io.StringIO(
            "Our list\n\nsector;Security;Symbol\nCars;Toyota;7203\n-;Top 50;0050\n"
        ),
        lambda: io.StringIO(pd.concat([LABELS, LABELS]).to_csv() + "Source: the exchange\n"),
        lambda: LABELS,
        lambda: LABELS.reset_index(),
        lambda: pl.from_pandas(LABELS.reset_index()),
        lambda: {7203: {"name": "Toyota", "sector": "Cars"}, "0050": {"name": "Top 50"}},
    ],
)
def test_labels(source):
    pd.testing.assert_frame_equal(cm.read_labels(source()), LABELS)


def test_one_label_for_each_ticker():
    for source in LABELS["name"].to_dict(), io.StringIO("7203,Toyota\n0050,Top 50\n"):
        pd.testing.assert_frame_equal(cm.read_labels(source), LABELS[["name"]])
    assert list(cm.read_labels(LABELS["sector"])) == ["sector"]
    with pytest.raises(ValueError, match=r"A has more than one sector \(line 2, line 3\)"):
        cm.read_labels(io.StringIO("ticker,sector\nA,Cars\nA,Banks\n"))


def test_the_real_sector_files():
    for path in shared("data").glob("*.sectors.csv"):
        expected = pd.read_csv(path, index_col=0, keep_default_na=False, na_values=["", "n/a"])
        pd.testing.assert_frame_equal(cm.read_labels(path), expected.dropna(how="all"))


def test_matching_to_a_universe():
    universe = pd.Index(["BRK-B", 7203, "AAPL", "0050"])
    book = cm.read_portfolio({"aapl": 0.25, "7203": 0.2, 50: 0.3, "AAPL": 0.25})
    assert match_tickers(book, universe).to_dict() == {7203: 0.2, "AAPL": 0.5, "0050": 0.3}
    with pytest.raises(ValueError, match=r"holds 'BRK\.B'.*Did you mean 'BRK-B'"):
        match_tickers(cm.read_portfolio({"AAPL": 0.5, "BRK.B": 0.5}), universe)
    assert list(match_tickers(LABELS, universe[:3]).index) == [7203]
    with pytest.raises(ValueError, match="the labels are all for"):
        match_tickers(LABELS, universe[:1])
