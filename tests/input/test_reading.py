import gzip
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from real_data import shared

import comove as cm
from comove.io import _limits as limits

DAYS = pd.DatetimeIndex(["2020-01-13", "2020-01-14", "2020-01-15"], name="date").as_unit("us")
CLEAN = pd.DataFrame({"A": [1234.5, 1240.25, 1250.0], "B": [9.5, np.nan, 9.75]}, DAYS)
TEXT = "date,A,B\n2020-01-13,1234.5,9.5\n2020-01-14,1240.25,\n2020-01-15,1250,9.75\n"
BARS = "Date,Open,Close,Adj Close,Volume\n2020-01-13,1,2,{},400\n2020-01-14,1,2.5,{},900\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="prices.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cm.read_prices(tmp_path / name, **options)

    return read


SAVED = {
    "titles and notes": f"Prices\nExported,2020-02-01\n\n{TEXT}\n,,\nSource: an exchange, 2020\n",
    "a line of spaces and a heading": TEXT.replace("\n2020-01-14", "\n  \nTuesday\n2020-01-14"),
    "blank lines first": f"\n\n{TEXT}",
    "old Mac lines": "Prices\r" + TEXT.replace("\n", "\r"),
    "spaces": TEXT.replace(",", " , "),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "short rows": TEXT.replace(",\n", "\n"),
    "units row": TEXT.replace("B\n", "B\n,USD,USD\n"),
    "remarks": TEXT.replace("\n", ",checked\n"),
    "row numbers": CLEAN.reset_index().set_axis([4, 7, 9]).to_csv(),
    "calendar and volume": CLEAN.assign(Year=2020, A_volume=5).to_csv(),
    "Bloomberg": "Start Date,1/1/2020\n\n,A,B\n,Last Price,Last Price\nDates,PX_LAST,PX_LAST"
    + TEXT[8:],
    "CRSP": "date,PERMNO,PRC\n" + CLEAN.mul([1, -1, 1], axis=0).stack().to_csv(header=False),
    "no corner": TEXT.replace("date", ""),
    "R's write.table": CLEAN.to_csv(sep=" ", index_label=False, na_rep="NA"),
    "money": 'date,A,B\n2020-01-13,"$1,234.50",9.5 EUR\n'
    "2020-01-14,1'240.25,-\n2020-01-15,R$ 1250,£9.75",
    "German": "sep=;\nDatum;A;B\n13.01.2020;1.234,5;9,5\n"
    "14.01.2020;1 240,25;#N/A\n15.01.2020;1.250;9,75",
    "gzip": gzip.compress(TEXT.encode()),
    "UTF-16": TEXT.replace(",", "\t").encode("utf-16"),
    "a repeated row": TEXT + "2020-01-13,1234.5,9.5\n",
    "joined names": CLEAN.add_prefix("Adj Close_").join(CLEAN.add_suffix(".Volume")).to_csv(),
    "long, with other names": "Tag,Wert,Kurs\n" + CLEAN.stack().to_csv(header=False),
    "merged cells": "Ticker,A,,B,\nDate,Volume,Close,Volume,Close\n"
    + CLEAN.assign(v=7)[list("vAvB")].to_csv(header=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_equals_a_clean_one(read, way):
    assert_frame_equal(read(SAVED[way]), CLEAN)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%Y.%m.%d", "%Y%m%d", "%d-%b-%y", "%d%b%Y"),
        *("%B %d, %Y", "%a, %d %b %Y", "%B %dth %Y", "%Y年%m月%d日", "%m/%d/%Y 04:00:00 PM"),
        *("%Y-%m-%d 00:00:00+08:00", "%Y-%m-%dT21:00:00Z", "%Y-%m-%d 16:00:00.000 EST"),
    ],
)
def test_date_spellings(read, spelling):
    assert_frame_equal(read(CLEAN.set_axis(DAYS.strftime(spelling)).to_csv()), CLEAN)


@pytest.mark.parametrize("first", [43843, 1578873600, 1578873600000])
def test_dates_as_numbers(read, first):
    step = {5: 1, 10: 86400, 13: 86400000}[len(str(first))]
    assert_frame_equal(
        read(CLEAN.set_axis(first + step * np.arange(3)).to_csv(index_label="date")), CLEAN
    )


def test_old_two_digit_years(read):
    assert list(read("date,A\n12/30/68,1\n01/02/69,2\n").index.year) == [1968, 1969]


def test_intraday_times_are_kept(read):
    times = pd.date_range("2020-03-08 01:00", periods=3, freq="h", tz="America/New_York")
    assert list(read(CLEAN.set_axis(times).to_csv()).index) == list(times)
    expected = list(pd.to_datetime(["2020-01-13 09:30", "2020-01-13 09:35"]))
    assert list(read("Date,Time,A\n2020-01-13,09:30,1\n2020-01-13,09:35,2\n").index) == expected
    stooq = "<TICKER>,<DATE>,<TIME>,<CLOSE>\nA,20200113,093000,1\nA,20200113,093500,2\n"
    assert list(read(stooq).index) == expected


def test_exchanges_meet_on_their_local_dates(read):
    text = "date,ticker,close\n2020-01-13 00:00+08:00,HK,1\n2020-01-13 00:00-05:00,NY,2\n"
    assert read(text + text[18:].replace("-13", "-14")).to_numpy().tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_tickers_stay_as_written(read, encoding):
    tickers = ["0050", "7203", "DATE", "LOW", "NA", "NAV", "OPEN", "TRUE", "Électricité"]
    wide = pd.DataFrame(np.arange(27).reshape(3, 9) + 100.5, DAYS, tickers)
    long = wide.rename_axis(columns="symbol").stack().rename("price")
    for table in (wide, long):
        assert_frame_equal(read(table.to_csv().encode(encoding)), wide)
    assert list(read(long.loc[:, ["0050", "7203"]].to_csv())) == ["0050", "7203"]


def test_a_ticker_typed_in_two_ways_is_one_stock(read):
    text = "date,ticker,close\n2020-01-13,BRKa,1\n2020-01-14,BRKa,2\n2020-01-{},brka.,3\n"
    assert list(read(text.format(15))) == ["BRKa"]
    assert list(read(text.format(14))) == ["BRKa", "brka."]


AMBIGUOUS = [
    ("date,A\n03/04/2020,1\n04/04/2020,2\n", {"dayfirst": True}, "2020-04-03", 1),
    ("date,A\n03/04/2020,1\n04/04/2020,2\n", {"dayfirst": False}, "2020-03-04", 1),
    ("date,A\n20/01/13,1\n20/01/14,2\n", {"date_format": "%y/%m/%d"}, "2020-01-13", 1),
    ("date;A\n2020-01-13;1.234\n2020-01-14;987\n", {"decimal": ","}, "2020-01-13", 1234),
    ('date,A\n2020-01-13,"1,234"\n2020-01-14,987\n', {"decimal": "."}, "2020-01-13", 1234),
    ("date\tA\n2020-01-13\t1.234\n2020-01-14\t987\n", {"decimal": ","}, "2020-01-13", 1234),
    ("date,Open,Volume\n2020-01-13,5,100\n", {"field": "open"}, "2020-01-13", 5),
    ("a,b,Close\n2019-05-05,2020-01-13,5\n", {"date_column": "b"}, "2020-01-13", 5),
    ("date,n,Kurs\n2020-01-13,7,5\n2020-01-13,8,6\n", {"ticker_column": "n"}, "2020-01-13", 5),
    ("date,A\n2020-01-13,500\n2020-01-14,900\n2020-01-15,600\n", {"wide": True}, "2020-01-13", 500),
    (TEXT.encode("utf-16-le"), {"encoding": "utf-16-le"}, "2020-01-13", 1234.5),
]


@pytest.mark.parametrize(("text", "option", "date", "price"), AMBIGUOUS)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, text, option, date, price):
    with pytest.raises(ValueError, match=rf"prices\.csv: .*{min(option)}="):
        read(text)
    prices = read(text, **option)
    assert (prices.index[0], prices.iloc[0, 0]) == (pd.Timestamp(date), price)


BAD = [
    ("", "empty"),
    ("date,A,B\n", "no rows"),
    ("date,A\n2020-01-13,\n", "no prices"),
    (TEXT[9:], "no header"),
    (TEXT.replace("9.75", "about 9"), "'about 9' in column 'B', line 4"),
    (TEXT.replace("9.75", '"9,75"'), "'9,75' in column 'B'"),
    (TEXT.replace("9.5", "9.5%").replace("9.75", "1%"), 'given="percent"'),
    (TEXT.replace("01-14", "02-30"), "'2020-02-30' is not a date"),
    (TEXT.replace("2020-01-13", "soon"), "'soon' is not a date"),
    (TEXT.replace("2020-01-14", ""), "line 3 has a price for A but no date"),
    (TEXT.replace("2020-01-14", "Total"), "on line 3, 'Total' is not a date"),
    (TEXT + "2020-01-13,1234.5,9.6\n", "2020-01-13 appears .* and B .*line 2 and line 5"),
    (TEXT.replace(",\n", ",1\n") + "2020-01-16,12", "cut short"),
    (TEXT.replace("B", "A"), "'A' appears twice"),
    ("Date,Close\n2020-01-13,12,5\n2020-01-14,12,6\n", "no name"),
    ("A,date,B,date\n1.5,2020-01-13,2.5,2020-01-14\n", "dates of its own"),
    ("Date,Close,Date,Close\n2020-01-13,1,2020-01-14,2\n", "add a row of tickers"),
    (TEXT + "2020-01-16,1,2\n" * 70 + "2020-01-17,1,2,3\n", "line 75 has more cells"),
    ("date,ticker,volume\n2020-01-13,A,100\n", "field="),
    ("date,ticker,close\n2020-01-13,A,1\n2020-01-13,A,2\n", "more than once"),
    ("date,variable,value\n2020-01-13,close,1\n2020-01-13,volume,2\n", "among the tickers"),
    (CLEAN.T.to_csv(), "transpose"),
    (gzip.compress(TEXT.encode())[:-20], "damaged"),
    (b"PK\x03\x04 and no more", "damaged"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged or a locked Excel"),
]


@pytest.mark.parametrize(("content", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_bad_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_bars_in_another_language_are_told_by_their_shape(read):
    rng = np.random.default_rng(0)
    close = cm.simulate_market(1, 30).prices.iloc[:, 0]
    up, down = 1 + 0.02 * rng.random((2, 30))
    text = pd.DataFrame({"Ylin": close * up, "Alin": close / down, "Loppu": close}).to_csv()
    with pytest.raises(ValueError, match="'Ylin' and 'Alin' look like"):
        read(text)
    np.testing.assert_allclose(read(text, field="loppu")["prices"], close)


def test_a_folder_of_bars_takes_each_stocks_best_field(tmp_path):
    (tmp_path / "BRK.B.csv").write_text(BARS.format(1.5, 1.75))
    (tmp_path / "0050.CSV.gz").write_bytes(gzip.compress(BARS.format("", "").encode()))
    (tmp_path / "C.csv").write_text(BARS.format(3, 4).replace("-14", "-15"))
    (tmp_path / "~$C.xlsx").write_text("a lock")
    prices = cm.read_prices(tmp_path)
    expected = {"0050": [2, 2.5, np.nan], "BRK.B": [1.5, 1.75, np.nan], "C": [3, np.nan, 4]}
    assert_frame_equal(prices, pd.DataFrame(expected, DAYS))
    assert prices.attrs["field"] == "Adj Close; Close for 0050"


def test_files_may_overlap_if_they_agree(tmp_path):
    files = [tmp_path / "early.csv", tmp_path / "late.csv"]
    CLEAN[:2].to_csv(files[0])
    CLEAN[1:].to_csv(files[1])
    assert_frame_equal(cm.read_prices(files), CLEAN, check_freq=False)
    (CLEAN[1:] + 1).to_csv(files[1])
    with pytest.raises(ValueError, match=r"late\.csv disagrees .* 2020-01-14"):
        cm.read_prices(files)


def test_workbooks(tmp_path):
    path = tmp_path / "prices.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Exported today"]).to_excel(
            book, sheet_name="Notes", header=False, index=False
        )
        CLEAN.set_axis([7203, True], axis=1).to_excel(
            book, sheet_name="Close", startrow=2, startcol=1
        )
    assert_frame_equal(cm.read_prices(path), CLEAN.set_axis(["7203", "TRUE"], axis=1))
    with pd.ExcelWriter(path, mode="a") as book:
        CLEAN.to_excel(book, sheet_name="Open")
    with pytest.raises(ValueError, match=r"Close, Open.*sheet="):
        cm.read_prices(path)
    assert_frame_equal(cm.read_prices(path, sheet="Open"), CLEAN)


def test_open_files_and_frames():
    frame = pd.read_csv(io.StringIO(TEXT))
    before = frame.copy()
    for source in (io.StringIO(TEXT), io.BytesIO(TEXT.encode()), frame):
        assert_frame_equal(cm.read_prices(source), CLEAN)
    assert_frame_equal(frame, before)


def test_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 2 GB"):
        cm.read_prices(tmp_path / "huge.csv")
    with pytest.raises(ValueError, match="limit of 100,000"):
        read("date" + ",A" * 100_001)
    with pytest.raises(ValueError, match="limit of 500,000,000"):
        read("date" + ",A" * 10_000 + "\n2020-01-13,1" * 60_000)
    scattered = pd.DataFrame({"date": np.arange(30_000) + 1_500_000_000, "close": 1})
    with pytest.raises(ValueError, match="limit of 500,000,000"):
        read(scattered.assign(ticker=scattered.index.map("T{}".format)).to_csv(index=False))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(ValueError, match="limit"):
        read(gzip.compress(TEXT.encode() * 1000) + gzip.compress(b"\n"))


# Each file's option, shape and field, and one price as it stands in the file.
EXPORTS = {
    "brazil_quoted_decimal_comma": ({}, (59, 1), "FECHAMENTO", "2020-10-21", 0, 26.58),
    "german_semicolon_decimal_comma": ({}, (59, 1), "Schlusskurs", "2020-01-16", 0, 217.35),
    "investing_com_reliance": ({}, (22, 1), "Price", "2026-02-12", 0, 1448.9),
    "kaggle_long": ({}, (19, 3), "close", "2018-01-03", "AAL", 52.34),
    "ken_french_49_industry": ({"given": "percent"}, (49, 49), None, "1926-07-01", "Beer", 94.81),
    "nasdaq_com_HistoricalQuotes": ({}, (22, 1), "Close/Last", "2020-10-23", 0, 3204.4),
    "r_write_csv_long": ({}, (30, 2), "Close", "2010-01-05", "0056", 15.42),
    "r_write_csv_wide_nodates": ({"dates": False}, (59, 4), None, 0, "006205", 31.06),
    "r_write_zoo_quantmod": ({}, (59, 1), "Adjusted", "2016-01-04", "AAPL", 24.00906372),
    "stooq_aapl_us_d": ({}, (59, 1), "Close", "2024-01-16", 0, 182.534),
    "tushare_daily": ({}, (59, 1), "close", "2019-01-02", "000001.SZ", 9.19),
    "wide_ragged_pyportfolioopt": ({}, (59, 20), None, "1989-12-29", "AAPL", 0.117203),
    "yahoo_single_ohlcv": ({}, (59, 1), "Adj Close", "2016-01-25", 0, 6181.151367),
    "yfinance_groupby_ticker_autoadjust": ({}, (57, 5), "Close", "2024-08-16", "TSLA", 216.119995),
    "yfinance_price_ticker_3row": ({}, (57, 3), "Adj Close", "2015-01-02", "GOOG", 26.1045456),
}


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
@pytest.mark.parametrize("name", EXPORTS)
def test_real_exports(name):
    option, shape, field, date, ticker, price = EXPORTS[name]
    path = shared("data", "formats", f"{name}.csv")
    if option:
        with pytest.raises(ValueError, match=f"{min(option)}="):
            cm.read_prices(path)
    prices = cm.read_prices(path, **option)
    assert (prices.shape, prices.attrs.get("field")) == (shape, field)
    assert prices.index.is_monotonic_increasing
    assert prices.loc[date, ticker or name] == pytest.approx(price)
    assert cm.returns(prices, splits="keep").prices.shape[0] == shape[0]
