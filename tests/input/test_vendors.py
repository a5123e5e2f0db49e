"""One market, with a split and a dividend in it, as each vendor would export it."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import comove as cm
from comove.io._vendors import ROLES, VENDORS

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

TRUE = cm.simulate_market(3, 40, seed=2, n_shocks=0).prices.set_axis(
    ["10001", "10002", "10003"], axis=1
)
DAYS = TRUE.index
# The second stock splits 5-for-4 on row 20, and pays 3% on row 30.
EVENT = pd.DataFrame(1.0, DAYS, TRUE.columns)
EVENT.iloc[[20, 30], 1] = 1.25, 1.03
FACTOR = EVENT.cumprod()
RAW = TRUE / FACTOR * FACTOR.iloc[-1]
RNG = np.random.default_rng(0)


def noise(low, high):
    return pd.DataFrame(RNG.uniform(low, high, TRUE.shape), DAYS, TRUE.columns)


def each(values):
    return pd.DataFrame(dict.fromkeys(TRUE, values), DAYS)


KINDS = {
    "day": each(DAYS.strftime("%Y-%m-%d")),
    "digits": each(DAYS.strftime("%Y%m%d")),
    "dotted": each(DAYS.strftime("%d.%m.%Y")),
    "ms": each(DAYS.as_unit("ms").asi8),
    "ms end": each(DAYS.as_unit("ms").asi8 + 86_399_999),
    "ns": each((DAYS + pd.Timedelta(hours=5)).as_unit("ns").asi8),
    "id": pd.DataFrame([TRUE.columns] * len(DAYS), DAYS, TRUE.columns),
    "float id": pd.DataFrame([TRUE.columns.astype(float)] * len(DAYS), DAYS, TRUE.columns),
    "word": each(["Acme"] * len(DAYS)),
    "true": TRUE,
    "raw": RAW,
    "midpoint": RAW * np.sign(noise(-1, 5)),
    "open": RAW * noise(0.99, 1.01),
    "high": RAW * noise(1.01, 1.03),
    "low": RAW * noise(0.97, 0.99),
    "volume": noise(1e4, 1e6).round(),
    "cap": TRUE * 1e6,
    "simple": TRUE.pct_change(),
    "coded": TRUE.pct_change().astype(object).fillna("C"),
    "numbered": TRUE.pct_change().fillna(-66),
    "percent": 100 * TRUE.pct_change(),
    "rounded": (100 * TRUE.pct_change()).round(2),
    "log": np.log(TRUE).diff(),
    "previous": RAW.shift() / EVENT,
    "times": 7 * FACTOR,
    "over": FACTOR.iloc[-1] / FACTOR,
    "splits": FACTOR.iloc[-1] / EVENT.replace(1.03, 1).cumprod(),
    "dividends": EVENT.replace(1.25, 1).cumprod(),
    "event": EVENT,
    "inverse event": 1 / EVENT,
}

# Each column's name, and the kind of value in it.
EXPORTS = {
    "CRSP": "PERMNO=id,date=digits,NAMEENDT=digits,TICKER=word,PRC=midpoint,VOL=volume,RET=coded,"
    "CFACPR=splits",
    "CRSP, numeric codes": "permno=float id,date=day,prc=raw,ret=numbered",
    "CRSP without returns": "PERMNO=id,date=day,PRC=midpoint,CFACPR=over,SHROUT=times",
    "CIZ daily": "PERMNO=id,Ticker=word,DlyCalDt=day,DlyPrc=raw,DlyRet=simple,DlyPrevDt=day",
    "CIZ monthly": "PERMNO=id,MthCalDt=day,MthPrc=raw,MthCap=cap,MthRet=simple",
    "CIZ factor": "PERMNO=id,DlyCalDt=day,DlyClose=raw,DlyCumFacPr=over",
    "Compustat daily": "gvkey=id,datadate=digits,conm=word,ajexdi=splits,prccd=raw,trfd=dividends",
    "Compustat monthly": "gvkey=id,datadate=digits,prccm=raw,ajexm=splits,trt1m=percent",
    "Bloomberg": "ticker=id,date=day,PX_LAST=raw,TOT_RETURN_INDEX_GROSS_DVDS=true",
    "Bloomberg returns": "security=id,date=day,"
    "PX_LAST=raw,DAY_TO_DAY_TOT_RETURN_GROSS_DVDS=percent",
    "Refinitiv": "Instrument=id,Date=day,Price Close=raw,Daily Total Return=percent",
    "CSMAR": "Stkcd=id,Trddt=day,Clsprc=raw,Dsmvosd=cap,Dretwd=simple,Capchgdt=day",
    "CSMAR adjusted": "Stkcd=id,Trddt=day,Clsprc=raw,Adjprcwd=true",
    "Wind": "S_INFO_WINDCODE=id,TRADE_DT=digits,S_DQ_CLOSE=raw,S_DQ_ADJFACTOR=times",
    "Wind's terminal": "代码=id,简称=word,日期=day,"
    "前收盘价(元)=previous,收盘价(元)=raw,成交量(股)=volume",
    "Tushare": "ts_code=id,trade_date=digits,close=raw,pre_close=previous,pct_chg=rounded",
    "Tushare factor": "ts_code=id,trade_date=digits,close=raw,adj_factor=times",
    "akshare": "日期=day,股票代码=id,开盘=open,收盘=raw,成交量=volume,涨跌幅=rounded",
    "J-Quants": "Date=day,Code=id,Close=raw,Volume=volume,AdjustmentFactor=inverse event",
    "J-Quants 2": "Date=day,Code=id,O=open,H=high,L=low,C=raw,Vo=volume,AdjFactor=inverse event",
    "J-Quants' names, another's factor": "date=day,code=id,close=raw,adj_factor=times",
    "KRX": "BAS_DD=digits,ISU_CD=id,ISU_NM=word,TDD_CLSPRC=raw,FLUC_RT=rounded,MKTCAP=cap",
    "KRX in Korean": "날짜=day,티커=id,시가=open,종가=raw,거래량=volume,등락률=rounded",
    "NSE": "SYMBOL=id, SERIES=word, DATE1=day, LAST_PRICE=open, CLOSE_PRICE=true",
    "NSE UDiFF": "TradDt=day,BizDt=day,TckrSymb=id,SctySrs=word,LastPric=open,ClsPric=true",
    "MOEX": "BOARDID=word,TRADEDATE=day,SHORTNAME=word,SECID=id,LEGALCLOSEPRICE=open,CLOSE=true",
    "Polygon": "ticker=id,volume=volume,open=open,close=true,window_start=ns",
    "Polygon grouped": "T=id,v=volume,vw=open,o=open,c=true,h=high,l=low,t=ms",
    "Tiingo": "ticker=id,date=day,close=raw,splitFactor=event",
    "a factor that divides": "ticker=id,date=day,close=raw,Adjustment Factor=over",
    "log returns": "ticker=id,date=day,close=raw,log_return=log",
    "a market value of unknown name": "ticker=id,date=day,close=true,me=cap",
}
BARS = {
    "Binance": "open_time=ms,open=open,close=true,volume=volume,close_time=ms end,count=volume",
    "Polygon": "v=volume,vw=open,o=open,c=true,h=high,l=low,t=ms,n=volume",
    "Alpha Vantage": "date=day,1. open=open,4. close=raw,5. adjusted close=true",
    "Refinitiv": "Date=day,TRDPRC_1=true,OPEN_PRC=open,ACVOL_UNS=volume",
    "Yahoo Japan": "日付=day,始値=open,終値=raw,出来高=volume,調整後終値=true",
    "Stooq": "Data=day,Otwarcie=open,Zamkniecie=true,Wolumen=volume",
    **{
        f"Investing.com: {names}": ",".join(
            map(
                "=".join,
                zip(names.split(","), ["dotted", "true", "open", "high", "low"], strict=True),
            )
        )
        for names in (
            "Datum,Zuletzt,Eröffn.,Hoch,Tief",
            "Date,Dernier,Ouv., Plus Haut,Plus Bas",
            "Fecha,Último,Apertura,Máximo,Mínimo",
            "Data,Último,Abertura,Máxima,Mínima",
            "Data,Ultimo,Apertura,Massimo,Minimo",
            "Дата,Цена,Откр.,Макс.,Мин.",
            "Tarih,Şimdi,Açılış,Yüksek,Düşük",
            "Tanggal,Terakhir,Pembukaan,Tertinggi,Terendah",
            "日付け,終値,始値,高値,安値",
            "日期,收盘,开盘,高,低",
            "날짜,종가,시가,고가,저가",
        )
    },
}


def table(columns):
    pairs = (column.split("=") for column in columns.split(","))
    return pd.DataFrame({name: KINDS[kind].stack(future_stack=True) for name, kind in pairs})


def read(frame, **options):
    return cm.read_prices(io.StringIO(frame.to_csv(index=False)), **options)


def assert_true(prices, tolerance=1e-9):
    assert list(prices.index) == list(DAYS)
    assert_allclose(prices, TRUE, rtol=tolerance)


@pytest.mark.parametrize("vendor", EXPORTS)
@pytest.mark.parametrize("order", ["by date", "by stock, newest first"])
def test_a_long_export_gives_the_true_prices(vendor, order):
    frame = table(EXPORTS[vendor])
    frame = frame if order == "by date" else frame.sort_index(level=[1, 0], ascending=False)
    tolerance = 2e-4 if "rounded" in EXPORTS[vendor] else 1e-9
    assert_true(read(frame), tolerance)
    assert_true(cm.returns(frame.reset_index(drop=True)).prices, tolerance)


@pytest.mark.parametrize("vendor", BARS)
def test_one_stocks_bars(vendor):
    prices = read(table(BARS[vendor]).xs("10002", level=1))
    assert list(prices.index) == list(DAYS)
    assert_allclose(prices["price"], TRUE["10002"])


@pytest.mark.parametrize("vendor", ["CRSP", "Compustat daily", "Tushare", "J-Quants"])
@pytest.mark.parametrize("rows", [3, 60], ids=["a file a day", "two files"])
def test_adjustments_reach_across_files(tmp_path, vendor, rows):
    frame = table(EXPORTS[vendor])
    for start in range(0, len(frame), rows):
        frame.iloc[start : start + rows].to_csv(tmp_path / f"{start}.csv", index=False)
    assert_true(cm.read_prices(tmp_path))


def test_fields_across_the_top_are_adjusted_too():
    frame = pd.concat({"close": RAW, "adj_factor": FACTOR}, axis=1)
    assert_true(cm.read_prices(frame))
    assert_true(cm.read_prices(frame.set_axis([f"{b}_{a}" for a, b in frame], axis=1)))


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        *(("true", "field"), ("simple", "adjust_by"), ("percent", "adjust_by")),
        *(("times", "adjust_by"), ("over", "adjust_by"), ("event", "adjust_by")),
    ],
)
def test_evidence_under_an_unknown_name_is_named_and_the_advice_works(kind, option):
    frame = table(f"ticker=id,date=day,close=raw,size=volume,Oikaisu={kind}")
    with pytest.raises(ValueError, match=f'{option}="Oikaisu" to use it, or field="close"'):
        read(frame)
    assert_true(read(frame, **{option: "Oikaisu"}))
    assert_allclose(read(frame, field="close"), RAW)


def test_a_name_is_enough_where_the_values_cannot_tell():
    frame = table("ticker=id,date=day,close=raw,div_adj=dividends")
    with pytest.raises(ValueError, match="'div_adj' looks like an adjustment factor"):
        read(frame)
    assert read(frame, adjust_by="div_adj").iloc[0, 1] == pytest.approx(RAW.iloc[0, 1] / 1.03)


def test_daily_returns_beside_weekly_prices_are_refused():
    frame = table(EXPORTS["CRSP"]).loc[DAYS[::5]]
    with pytest.raises(ValueError, match=r"'RET' does not fit.*field=\"PRC\""):
        read(frame)
    assert_allclose(read(frame, field="PRC"), RAW.iloc[::5])


def test_a_missing_day_is_no_event():
    assert_allclose(read(table(EXPORTS["Tushare"]).drop(DAYS[9])), TRUE.drop(DAYS[9]))


def test_a_return_with_no_price_is_not_lost():
    frame = table(EXPORTS["CIZ daily"])
    frame.loc[(DAYS[20], "10002"), "DlyPrc"] = np.nan
    assert_allclose(read(frame).drop(DAYS[20]), TRUE.drop(DAYS[20]))


def test_the_close_stands_in_where_the_adjusted_one_is_missing():
    frame = table("ticker=id,date=day,close=raw,adj_close=true")
    frame.loc[DAYS[:10], "adj_close"] = np.nan
    assert_true(read(frame))
    assert "close stands in for adj_close on 10 rows" in cm.returns(read(frame)).summary()


@pytest.mark.parametrize(
    "mark",
    [
        "#N/A Invalid Security",
        "#N/A Field Not Applicable",
        "$$ER: E100,INVALID CODE",
        "停牌",
        "#NV",
    ],
)
def test_marks_for_a_missing_price(mark):
    frame = TRUE.astype(object)
    frame.iloc[0, 0] = frame.iloc[30, 1] = frame.iloc[:, 2] = mark
    assert read(frame.reset_index()).isna().sum().tolist() == [1, 1, 40]


@pytest.mark.parametrize("mark", ["B", "C", ".B", -66, -77, -88.0, -99])
def test_marks_for_a_missing_return(mark):
    frame = TRUE.pct_change().astype(object)
    frame.iloc[:12, 0] = mark
    prices = read(frame.reset_index(), given="simple")
    assert_allclose(prices.iloc[11:].pct_change(), TRUE.iloc[11:].pct_change())
    assert prices.isna().sum().tolist() == [11, 0, 0]


def test_a_price_repeated_with_no_volume_is_a_gap():
    frame = table("ticker=id,date=day,close=true,volume=volume")
    frame.loc[(DAYS[10:17], "10001"), ["close", "volume"]] = TRUE.iloc[9, 0], 0
    frame.loc[(slice(None), "10002"), "volume"] = 0  # An index has none.
    frame.loc[(DAYS[10:17], "10003"), "volume"] = 0  # A midpoint moves without trades.
    assert read(frame).isna().sum().tolist() == [7, 0, 0]
    assert list(cm.returns(read(frame)).frame) == ["10002", "10003"]


def with_lines(name, main, other):
    frame = table("ticker=id,date=day,close=true,volume=volume").assign(**{name: main})
    second = frame.loc[DAYS[::2]].assign(**{name: other}, close=1000.5, volume=3)
    return pd.concat([second, frame])


@pytest.mark.parametrize(
    ("name", "main", "other"),
    [("iid", "01", "90"), ("Exchange", "XETR", "XFRA"), ("board_id", "B", "A")],
)
def test_each_stock_gets_its_main_line(name, main, other):
    frame = with_lines(name, main, other)
    assert_true(read(frame))
    assert_true(read(frame.drop(columns="volume")))
    assert_allclose(read(frame.query("ticker == '10001'").drop(columns="ticker")), TRUE[["10001"]])
    assert list(cm.returns(read(frame)).audit.query("action == 'chosen'")["ticker"]) == list(TRUE)


def test_lines_under_an_unknown_name():
    frame = with_lines("Lista", "main", "odd lots")
    with pytest.raises(ValueError, match=r'line 2 and line 62.*line_column="Lista"'):
        read(frame)
    assert_true(read(frame, line_column="Lista"))


def test_a_stock_that_moves_to_another_line_stays_whole():
    frame = table("SYMBOL=id,SERIES=word,TIMESTAMP=day,CLOSE=true").assign(SERIES="EQ")
    frame.loc[DAYS[10:25], "SERIES"] = "BE"
    assert_true(read(frame))


def test_the_table_has_only_known_headings():
    assert {heading for row in VENDORS.values() for heading in row} <= {
        *ROLES,
        "or ticker",
        "main",
        "signed",
        "marks",
    }
