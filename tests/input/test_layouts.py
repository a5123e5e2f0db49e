"""Stocks with dates of their own, stacked tables, odd names, containers, and the record."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

PRICES = cm.simulate_market(3, 30).prices.round(2).set_axis(["AAA", "BBB", "CCC"], axis=1)
DAYS = PRICES.index
RAGGED = PRICES.copy()
RAGGED.iloc[:8, 0] = RAGGED.iloc[12, 1] = RAGGED.iloc[20:, 2] = np.nan


def read(text, **options):
    return cm.read_prices(io.StringIO(text), **options)


def as_csv(rows):
    return pd.DataFrame(rows).to_csv(index=False, header=False)


def findings(prices):
    return "\n".join(cm.returns(prices, splits="keep", max_left_out=1).audit["finding"])


OWN_HEADERS = {
    "name over the dates": [["{}", ""], ["Date", "PX_LAST"]],
    "name over the prices": [["", "{}"], ["Dates", "Close"]],
    "one row": [["Date", "{}"]],
    "nameless dates": [["", "{}"]],
    "nameless prices": [["{}", ""]],
    "joined names": [["{} date", "{} close"]],
    "another language": [["{}", ""], ["Päivä", "Kurssi"]],
    "a block of facts": [["Security", "{}"], ["Currency", "{}$"], ["Date", "PX_LAST"]],
    "bars and a spacer": [["{}", "", "", ""], ["Date", "Close", "Volume", ""]],
}
SPELLINGS = {
    "ISO": lambda days: days.strftime("%Y-%m-%d"),
    "American": lambda days: days.strftime("%m/%d/%Y"),
    "digits": lambda days: days.strftime("%Y%m%d"),
    "serial": lambda days: (days - pd.Timestamp("1899-12-30")).days,
}


def own_dates(header, spelling):
    parts = []
    for ticker, prices in RAGGED.items():
        prices = prices.dropna()
        rows = [[cell.format(ticker) for cell in row] for row in OWN_HEADERS[header]]
        cells = zip(SPELLINGS[spelling](prices.index), prices, strict=True)
        rows += [[day, price, 500, ""][: len(rows[0])] for day, price in cells]
        parts.append(pd.DataFrame(rows, dtype=object))
    return pd.concat(parts, axis=1).to_csv(index=False, header=False)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("header", OWN_HEADERS)
def test_stocks_with_dates_of_their_own(header, spelling):
    text = own_dates(header, spelling)
    assert_frame_equal(read(text), RAGGED)
    assert_frame_equal(cm.read_prices(pd.read_csv(io.StringIO(text))), RAGGED)


@pytest.mark.parametrize("first", [True, False])
def test_a_security_that_bloomberg_does_not_know(first):
    lines = own_dates("name over the dates", "ISO").splitlines()
    failed = ["GONE,", "Date,PX_LAST", "#N/A Invalid Security,"] + [","] * len(lines)
    pairs = zip(failed, lines, strict=False)
    prices = read("\n".join(",".join(pair[:: 1 if first else -1]) for pair in pairs))
    assert_frame_equal(prices, RAGGED)
    assert "GONE left out" in findings(prices)


def test_a_second_column_of_dates_beside_one_stock_is_not_its_own():
    frame = PRICES[["AAA"]].set_axis(["Close"], axis=1).assign(ExDate=DAYS[0], Dividend=0.5)
    assert_allclose(read(frame.to_csv()), PRICES[["AAA"]])


def test_datastream():
    names = ["Name", "A", "A - TOT RETURN IND", "#ERROR", "B", "B - TOT RETURN IND"]
    codes = ["Code", "@AAA(P)", "@AAA(RI)", "$$ER: E100", "U:BBB(P)", "U:BBB(RI)"]
    rows = [[day.date(), 5, a, "", 6, b] for day, (a, b, _) in PRICES.iterrows()]
    prices = read(as_csv([names, codes, ["CURRENCY", "U$", "U$", "", "U$", "U$"], *rows]))
    assert_allclose(prices[["@AAA", "U:BBB"]], PRICES[["AAA", "BBB"]])
    assert prices.dropna(axis=1).shape[1] == 2


def test_a_field_on_each_row():
    long = pd.concat({"PX_LAST": PRICES, "PX_VOLUME": PRICES * 0 + 5}, names=["field"]).stack()
    assert_frame_equal(read(long.rename_axis(["field", "date", "ticker"]).to_csv()), PRICES)


@pytest.mark.parametrize("width", [1, 3])
def test_the_first_of_ken_frenchs_tables_is_read(width):
    months = pd.period_range("1926-07", periods=80, freq="M").strftime("%Y%m")
    moves = pd.DataFrame(np.random.default_rng(0).normal(0, 4, (80, width)).round(2), months)
    moves.columns = ["Mkt-RF", "SMB", "HML"][:width]
    text = (
        f"This file was created from the 202401 CRSP database.\nSee, for more, the site.\n\n"
        f"{moves.to_csv()}\n Annual Factors: January-December \n"
        f"{moves[:6].set_axis(range(1927, 1933)).to_csv()}\n"
        f"  Equal Weighted -- Monthly\n{(2 * moves).to_csv()}\nCopyright 2024 Kenneth R. French\n"
    )
    prices = read(text, given="percent")
    assert_allclose(100 * prices.pct_change().iloc[1:], moves, atol=1e-10)
    assert "the first of several tables; all from line 85 on" in findings(prices)


def test_files_that_were_pasted_end_to_end_are_one_table():
    assert_frame_equal(read(PRICES[:10].to_csv() + "\n" + PRICES[10:].to_csv()), PRICES)


@pytest.mark.parametrize(
    "below",
    [
        "Total,5,6,7\n",
        "\n,,6.5,\n",
        '\n"Highest:12.5","Lowest:9.1","Difference:3.4","Average:10","Change %:1.2"\n',
        "\nhistory.cursor\n\nINDEX,TOTAL,PAGESIZE\n0,1234,100\n",
        "\n数据来源:Wind\n",
    ],
)
@pytest.mark.parametrize("rows", [30, 90])
def test_what_stands_below_the_table_is_recorded(below, rows):
    prices = cm.simulate_market(3, rows).prices.round(2).rename_axis(columns=None)
    result = read(prices.to_csv() + below)
    assert_frame_equal(result, prices)
    assert re.search(rf"line ({rows + 2}|{rows + 3})\b", findings(result))


@pytest.mark.parametrize(
    "names",
    [
        ["Price", "Barclays", "HSBC"],
        ["YEAR", "MONTH", "DAY"],
        ["Close Brothers", "T. Rowe Price", "Open Text"],
        ["Close Brothers", "Price Group", "HSBC"],
        ["LOW", "OPEN", "AAPL"],
        ["Volume Industries", "index", "NAV"],
        ["O", "H", "C"],
        ["LOW", "OPEN", "NAV"],
        ["LOW", "Price", "HSBC"],
        ["Gold Price", "Oil Price", "Cash"],
        ["ID", "CODE", "MARKET"],
        ["DATA", "TIME", "RET"],
    ],
    ids=", ".join,
)
def test_one_odd_name_is_never_enough(names):
    prices = PRICES.set_axis(names, axis=1)
    for data in prices, prices.reset_index(), read(prices.to_csv()):
        result = cm.returns(data)
        assert_frame_equal(result.prices, prices)
        assert result.audit.empty


def test_bars_in_a_frame_are_recorded_and_can_be_overruled():
    bars = PRICES.set_axis(["Open", "Close", "High"], axis=1)
    assert "values from Close; other columns left out: Open, High" in cm.returns(bars).summary()
    assert_frame_equal(cm.returns(cm.read_prices(bars, wide=True)).prices, bars)


def test_a_routine_choice_is_no_warning():
    with warnings.catch_warnings(action="error"):
        audit = cm.returns(pd.concat({"Close": PRICES, "Open": PRICES}, axis=1)).audit
    assert set(audit["action"]) == {"read"}


@pytest.mark.parametrize(
    "labels",
    [DAYS, DAYS.strftime("%Y%m%d"), range(1990, 2020), [f"FY{year}" for year in range(1990, 2020)]],
)
def test_dates_that_run_across(labels):
    table = PRICES.set_axis(labels).T
    with pytest.raises(ValueError, match="dates run across"):
        read(table.to_csv())
    if "FY1990" not in table:
        with pytest.raises(ValueError, match="dates run across"):
            cm.returns(table)


def test_quarters():
    quarters = pd.period_range("2015", periods=30, freq="Q")
    assert list(read(PRICES.set_axis(quarters).to_csv()).index) == list(quarters.start_time)


def test_one_error_names_every_option():
    text = "date;ticker;A;B\n03/04/2020;X;1.234;2.345\n04/04/2020;X;1.235;2.346\n"
    with pytest.raises(ValueError, match=r"(?s)field=.*line 2.*decimal=.*line 2.*dayfirst="):
        read(text)
    assert read(text, field="A", decimal=",", dayfirst=True).iloc[0, 0] == 1234


def test_bars_without_a_header_and_with_unix_times():
    rows = [
        [day.value // 10**6, 1, 2, 0.5, price, 9, day.value // 10**6 + 86_399_999]
        for day, price in PRICES["AAA"].items()
    ]
    with pytest.raises(ValueError, match="names="):
        read(as_csv(rows))
    prices = read(as_csv(rows), names="date,open,high,low,close,volume")
    assert_frame_equal(prices, PRICES[["AAA"]].set_axis(["price"], axis=1))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp932", ["トヨタ", "ソニー", "任天堂"]), ("cp1251", ["Сбербанк", "Газпром", "Лукойл"])],
)
def test_garbled_names_are_refused(encoding, names):
    prices = PRICES.set_axis(names, axis=1)
    for frame in prices, prices.rename_axis(columns="ticker").stack().rename("close"):
        content = frame.to_csv().encode(encoding)
        with pytest.raises(ValueError, match="encoding="):
            cm.read_prices(io.BytesIO(content))
        assert_frame_equal(cm.read_prices(io.BytesIO(content), encoding=encoding)[names], prices)


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet, dates = book.add_sheet("Prices"), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for row, cells in enumerate([list(frame), *frame.to_numpy(object)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, *[dates] * (column == 0))
    book.save(path)


WRITERS = {
    **{f"csv.{ending}": pd.DataFrame.to_csv for ending in ("gz", "bz2", "xz", "zip", "tar.gz")},
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "dta": pd.DataFrame.to_stata,
    "xlsx": pd.DataFrame.to_excel,
    "xls": write_xls,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_formats(tmp_path, ending):
    path = tmp_path / f"prices.{ending}"
    WRITERS[ending](PRICES.reset_index(), path)
    assert_frame_equal(cm.read_prices(path), PRICES)
    with path.open("rb") as file:
        assert_frame_equal(cm.read_prices(file), PRICES)
    if ending not in ("feather", "dta", "csv.tar.gz"):
        assert_frame_equal(cm.read_prices(io.BytesIO(path.read_bytes())), PRICES)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match="damaged"):
        cm.read_prices(path)


@pytest.mark.parametrize("ending", ["zip", "tgz"])
def test_an_archive_is_read_as_a_folder(tmp_path, ending):
    files = {f"data/{name}.csv": PRICES[name].rename("Close").to_csv() for name in PRICES}
    files |= {"README.txt": "Stkcd is the code.\nTrddt is the date.\n", "terms.pdf": "%PDF\0\0"}
    path = tmp_path / f"all.{ending}"
    with zipfile.ZipFile(path, "w") if ending == "zip" else tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            (tmp_path / "file").write_text(text)
            (archive.write if ending == "zip" else archive.add)(tmp_path / "file", name)
    assert_frame_equal(cm.read_prices(path), PRICES)
    assert "README.txt, terms.pdf" in findings(cm.read_prices(path))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_is_measured_before_it_is_kept(monkeypatch, compress):
    monkeypatch.setattr("comove.io._files._HELD_ON_TRUST", 100)
    content = compress(PRICES.to_csv().encode()) + compress(b"\n")
    assert_frame_equal(cm.read_prices(io.BytesIO(content)), PRICES)
    monkeypatch.setattr("comove.io._limits.MAX_FILE_BYTES", 900)
    with pytest.raises(ValueError, match="limit"):
        cm.read_prices(io.BytesIO(content))


@pytest.mark.slow
def test_threads_leave_the_warning_filters_alone_and_late_text_gives_no_warning(tmp_path):
    prices = cm.simulate_market(4, 80_000).prices.set_axis(
        pd.date_range("2020", periods=80_000, freq="min")
    )
    prices.to_csv(path := tmp_path / "large.csv")
    with path.open("a") as file:
        file.write("2021-01-01 00:00:00,#N/A Invalid Security,1,1,1\n")
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(4) as pool:
        cm.read_prices(path)
        before = list(warnings.filters)
        assert {len(each) for each in pool.map(cm.read_prices, [path] * 4)} == {80_001}
        assert warnings.filters == before


@pytest.mark.parametrize("period", ["W", "M", "Q"])
def test_two_calendars_of_period_ends(period):
    periods = pd.period_range("2015", periods=30, freq=period)
    ends = periods.end_time.normalize()
    parts = [PRICES["AAA"].set_axis(ends), PRICES[["BBB", "CCC"]].set_axis(periods.start_time)]
    result = cm.returns(pd.concat(parts, axis=1, sort=True))
    assert_allclose(result.prices, PRICES)
    assert list(result.prices.index) == list(ends)
    assert list(result.audit["action"]) == ["aligned"]


NAMES = ["AAPL", "YEAR", "Price", "LOW", "0050", "NA", "Close Brothers", "index", "V", "DAY"]
EXTRAS = {"remark": "checked", "Volume": 500, "month": DAYS[:12].month, "level_0": np.arange(12)}


@given(
    tickers=st.lists(st.sampled_from(NAMES), min_size=3, max_size=6, unique=True),
    holes=arrays(bool, (12, 6), fill=st.just(False)),
    extras=st.sets(st.sampled_from(sorted(EXTRAS))),
    rows=st.lists(st.integers(0, 11), max_size=3),
    order=st.permutations(range(12)),
    long=st.booleans(),
    title=st.booleans(),
    stray=st.booleans(),
)
def test_nothing_is_lost_or_changed_without_a_record(
    tickers, holes, extras, rows, order, long, title, stray
):
    true = (
        cm.simulate_market(len(tickers), 12, n_sectors=1).prices.round(2).set_axis(tickers, axis=1)
    )
    holes[:2] = False
    true = true.mask(holes[:, : len(tickers)])
    table = true.assign(**{name: EXTRAS[name] for name in extras}).iloc[[*order, *rows]]
    if long:
        table = table.reset_index().melt(["date", *extras], var_name="ticker", value_name="close")
    text = "Our prices\n\n" * title + table.to_csv(index=not long)
    text += "Average" + ",1" * (table.shape[1] - long) if stray else ""
    prices = read(text)
    audit = cm.returns(prices, max_left_out=1, splits="keep").audit
    record = "\n".join(audit["finding"])

    for ticker in tickers:
        if ticker in prices:
            assert_allclose(prices[ticker].reindex(true.index), true[ticker])
        else:  # Beside a volume, "Price" is taken for one stock's.
            assert re.search(rf"(left out.*|from ){re.escape(ticker)}", record)
    assert [name for name in extras if name not in record and name not in prices] == []
    assert list(prices.index) == list(true.index)
    assert ("Our prices" in record) == title
    assert (f"line {text.count(chr(10)) + 1} left out" in record) == stray
    quoted = true.notna().any(axis=1).to_numpy()
    merged = set(audit.loc[audit["action"] == "merged", "date"])
    assert set(true.index[rows][quoted[rows]]) <= merged <= set(true.index[rows])
