"""What vendors call their columns, and how they mark a missing value. A vendor is a row."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

Role = Literal[
    "date",
    "time",
    "ticker",
    "id",  # Another identifier, for want of a ticker.
    "name",  # And for want of that.
    "line",  # Which board, series or issue of a stock.
    "adjusted",  # A close that is adjusted, or a total return index.
    "returns",  # Exact returns, in any unit.
    "multiply",  # Cumulative factors, by which the close is multiplied or divided.
    "divide",
    "factor",  # A cumulative factor whose direction only the prices show.
    "event",  # A factor for one day's split, which is 1 or 0 on other days.
    "previous",  # The previous close, restated by the exchange on an ex-date.
    "change",  # Returns that may be rounded.
    "close",
    "volume",
    "bar",  # An open, a high or a low.
    "other",
]
ROLES: tuple[Role, ...] = get_args(Role)
IDENTIFIERS: tuple[Role, ...] = ("ticker", "id", "name")
FACTORS: tuple[Role, ...] = ("multiply", "divide", "factor", "event")
FIELDS = ROLES[ROLES.index("adjusted") :]

# Each role's names are in order of preference. Letter case, accents and punctuation do not count.
# "main" names a stock's main lines, "or ticker" the lines that may stand in for a ticker, and
# "signed" the prices whose sign is only a flag. In "marks", a * stands for any ending, and letters
# and numbers hold only among returns.
VENDORS: dict[str, dict[str, str]] = {
    "common": {
        "date": "date, datetime, trade date, trading date, trading day, price date, dates, "
        "timestamp, time, day, month, year, period, as of date, index",
        "time": "time",
        "ticker": "permno, ticker, symbol, ticker symbol, code",
        "id": "isin, stock, asset, instrument, id, cusip, sedol, figi, variable",
        "name": "name, company, company name, security, security name, short name, long name, "
        "stock name, issuer, description",
        "line": "board, series, share class, class, issue, exchange, market, venue, segment, mic, "
        "currency",
        "or ticker": "series, share class, class, issue, market, segment, currency",
        "adjusted": "adj close, adjusted close, close adj, close adjusted, adjusted closing price, "
        "adjusted price, adj price, adjusted close price, adj close price, close price adj, "
        "price adj, price adjusted, adj prc, prc adj, total return index, split adjusted close, "
        "adjusted",
        "factor": "adj factor, adjustment factor, cumulative factor, cum adj factor",
        "event": "split factor, split coefficient",
        "change": "return, returns, log return, total return, daily return, simple return",
        "close": "close, close/last, close price, closing price, last price, price, prices, last, "
        "settle, nav",
        "volume": "volume, vol, shares traded, adj volume",
        "bar": "open, high, low, open price, high price, low price",
        "other": "amount, turnover, dividends, dividend, stock splits, capital gains, change, "
        "open int, market cap, shares, shares outstanding, bid, ask, vwap, trades, adj open, "
        "adj high, adj low, prev close, previous close, sector, industry, country, source",
        "marks": "-, --, ---, ., .., ?, \u2013, \u2014, NA, N/A, N.A., NaN, ND, null, None, <NA>, "
        "NaT, #NA, #DIV/0!, #VALUE!, #REF!, #NUM!, #NAME?, #NULL!, #NV",
    },
    "CRSP": {
        "ticker": "PERMNO",
        "name": "COMNAM",
        "returns": "RET, RETX",
        "divide": "CFACPR",
        "close": "PRC, ALTPRC",
        "signed": "PRC, ALTPRC",
        "bar": "OPENPRC, ASKHI, BIDLO",
        "other": "PERMCO, SHROUT, CFACSHR, FACPR, FACSHR, DIVAMT, DLRET, DLRETX, DLPRC, DLSTCD, "
        "SHRCD, EXCHCD, SICCD, NUMTRD, vwretd, vwretx, ewretd, ewretx, sprtrn, NAMEENDT, ALTPRCDT, "
        "DCLRDT, PAYDT, RCRDDT, SHRENDDT",
        "marks": "A, B, C, D, E, P, S, T, -44, -55, -66, -77, -88, -99",
    },
    "CRSP CIZ": {
        "date": "DlyCalDt, MthCalDt",
        "name": "IssuerNm, SecurityNm",
        "returns": "DlyRet, MthRet, DlyRetx, MthRetx",
        "divide": "DlyCumFacPr, MthCumFacPr",
        "close": "DlyPrc, MthPrc, DlyClose",
        "volume": "DlyVol, MthVol",
        "bar": "DlyOpen, DlyHigh, DlyLow",
        "other": "DlyCap, MthCap, DlyPrevPrc, MthPrevPrc, DlyPrevDt, MthPrevDt, MthPrcDt, "
        "YYYYMMDD, YYYYMM, DlyFacPrc, DlyCumFacShr, MthCumFacShr, DlyBid, DlyAsk, DlyRetI",
    },
    "Compustat": {
        "date": "datadate",
        "ticker": "tic",
        "id": "gvkey",
        "name": "conm",
        "line": "iid",
        "main": "01, 01W, 01C",
        "returns": "trt1m",
        "divide": "ajexdi, ajexm",
        "multiply": "trfd, trfm",
        "close": "prccd, prccm",
        "volume": "cshtrd, cshtrm",
        "bar": "prcod, prchd, prcld, prchm, prclm",
        "other": "cshoc, cshom, curcdd, curcdm, prcstd, qunit, ajpm, div, divd",
    },
    "Bloomberg": {
        "adjusted": "TOT_RETURN_INDEX_GROSS_DVDS, TOT_RETURN_INDEX_NET_DVDS, "
        "Total Return Index (Gross Dividends)",
        "returns": "DAY_TO_DAY_TOT_RETURN_GROSS_DVDS",
        "close": "PX_LAST, PX_OFFICIAL_CLOSE, PX_SETTLE",
        "volume": "PX_VOLUME",
        "bar": "PX_OPEN, PX_HIGH, PX_LOW",
        "other": "PX_BID, PX_ASK, CUR_MKT_CAP, EQY_SH_OUT, CHG_PCT_1D",
        "marks": "#N/A*",
    },
    "Refinitiv": {
        "date": "Exchange Date",
        "ticker": "RIC",
        "returns": "Daily Total Return, TR.TotalReturn1D",
        "close": "Price Close, TR.PriceClose, TR.ClosePrice, TRDPRC_1",
        "volume": "ACVOL_UNS, TR.Volume",
        "bar": "Price Open, Price High, Price Low, OPEN_PRC, HIGH_1, LOW_1",
        "other": "Net, %Chg, Company Market Cap, NUM_MOVES, TRNOVR_UNS",
        "marks": "Unable to collect data*, Unable to resolve*",
    },
    "Datastream": {
        "adjusted": "RI, TOT RETURN IND",
        "close": "P, P#T, UP, UNADJUSTED PRICE",
        "volume": "VO, TURNOVER BY VOLUME",
        "bar": "PO, PH, PL",
        "other": "MV, AF, NOSH, MARKET VALUE",
        "marks": "$$ER*, #ERROR",
    },
    "Ken French": {"marks": "-99.99, -999"},
    "CSMAR": {
        "date": "Trddt, Trdmnt, 交易月份",
        "ticker": "Stkcd",
        "adjusted": "Adjprcwd, Adjprcnd, 考虑现金红利再投资的收盘价的可比价格",
        "returns": "Dretwd, Mretwd, Dretnd, Mretnd, 考虑现金红利再投资的日个股回报率, "
        "考虑现金红利再投资的月个股回报率",
        "previous": "PreClosePrice",
        "change": "ChangeRatio",
        "close": "Clsprc, Mclsprc, 日收盘价, 月收盘价",
        "volume": "Dnshrtrd, Mnshrtrd, 日个股交易股数",
        "bar": "Opnprc, Hiprc, Loprc, Mopnprc, 日开盘价, 日最高价, 日最低价",
        "other": "Dnvaltrd, Dsmvosd, Dsmvtll, Msmvosd, Msmvttl, Markettype, Trdsta, Capchgdt, "
        "日个股流通市值, 日个股总市值",
    },
    "Wind": {
        "date": "TRADE_DT, 日期, 交易日期",
        "ticker": "S_INFO_WINDCODE, Wind code, 代码, 证券代码",
        "name": "简称, 证券简称, 名称",
        "adjusted": "S_DQ_ADJCLOSE, 收盘价(后复权), 收盘价(前复权), 复权收盘价",
        "multiply": "S_DQ_ADJFACTOR, 复权因子",
        "previous": "S_DQ_PRECLOSE, 前收盘价, 前收盘",
        "change": "S_DQ_PCTCHANGE",
        "close": "S_DQ_CLOSE, 收盘价",
        "volume": "S_DQ_VOLUME",
        "bar": "S_DQ_OPEN, S_DQ_HIGH, S_DQ_LOW, 开盘价, 最高价, 最低价",
        "other": "S_DQ_AMOUNT, S_DQ_CHANGE, S_DQ_AVGPRICE, 总市值, 流通市值, 总股本",
        "marks": "停牌",
    },
    "Tushare": {
        "date": "trade_date",
        "ticker": "ts_code",
        "adjusted": "close_hfq, close_qfq",
        "multiply": "adj_factor",
        "previous": "pre_close",
        "change": "pct_chg",
        "other": "total_mv, circ_mv, total_share, float_share",
    },
    "akshare": {
        "ticker": "股票代码",
        "name": "股票名称",
        "multiply": "hfq_factor",
        "divide": "qfq_factor",
        "change": "涨跌幅",
        "close": "收盘",
        "volume": "成交量",
        "bar": "开盘, 最高, 最低",
        "other": "成交额, 振幅, 涨跌额, 换手率, outstanding_share",
    },
    "J-Quants": {
        "date": "Date",
        "ticker": "Code",
        "name": "CompanyName, CoName",
        "adjusted": "AdjustmentClose, AdjC",
        "event": "AdjustmentFactor, AdjFactor",
        "close": "Close, C",
        "volume": "Volume, Vo",
        "bar": "O, H, L",
        "other": "TurnoverValue, UpperLimit, LowerLimit, Va, UL, LL",
    },
    "KRX": {
        "date": "BAS_DD, TRD_DD, 일자, 날짜",
        "ticker": "ISU_SRT_CD, ISU_CD, 종목코드, 티커",
        "name": "ISU_NM, ISU_ABBRV, 종목명",
        "adjusted": "수정주가, 수정종가",
        "change": "FLUC_RT, 등락률",
        "close": "TDD_CLSPRC, 종가",
        "volume": "ACC_TRDVOL, 거래량",
        "bar": "TDD_OPNPRC, TDD_HGPRC, TDD_LWPRC, 시가, 고가, 저가",
        "other": "CMPPREVDD_PRC, ACC_TRDVAL, MKTCAP, LIST_SHRS, 대비, 거래대금, 시가총액, "
        "상장주식수",
    },
    "NSE": {
        "date": "TradDt, DATE1",
        "ticker": "TckrSymb",
        "name": "FinInstrmNm",
        "line": "SctySrs",
        "main": "EQ, BE",
        "close": "ClsPric, LastPric, LTP",
        "volume": "TOTTRDQTY, TTL_TRD_QNTY, TtlTradgVol, Total Traded Quantity",
        "bar": "OpnPric, HghPric, LwPric",
        "other": "BizDt, XpryDt, PrvsClsgPric, SttlmPric, TOTTRDVAL, TOTALTRADES, TtlTrfVal",
    },
    "MOEX": {
        "date": "TRADEDATE, begin",
        "ticker": "SECID",
        "line": "BOARDID",
        "main": "TQBR, TQTF, EQBR",
        "close": "CLOSE, LEGALCLOSEPRICE",
        "other": "NUMTRADES, WAPRICE, MARKETPRICE2, MARKETPRICE3, ADMITTEDQUOTE, TRENDCLSPR, end",
    },
    "Binance": {
        "date": "open_time, unix",
        "other": "close_time, quote_volume, quote_asset_volume, count, number_of_trades, "
        "taker_buy_volume, taker_buy_quote_volume, ignore",
    },
    "Polygon": {
        "date": "window_start, t",
        "ticker": "T",
        "close": "c",
        "volume": "v",
        "bar": "o, h, l",
        "other": "vw, n, transactions",
    },
    "Stooq": {
        "date": "Data",
        "close": "Zamknięcie",
        "volume": "Wolumen",
        "bar": "Otwarcie, Najwyższy, Najniższy",
    },
    "Investing.com, and other sites in its languages": {
        "date": "Datum, Fecha, Дата, Tarih, Tanggal, Ngày, 日付け, 日付, التاريخ",
        "ticker": "コード, 銘柄コード, Тикер, Código, 代碼, 證券代號",
        "name": "銘柄名, Nom, Nombre, Nome, Bezeichnung",
        "adjusted": "調整後終値, 終値調整値, 調整後終値*",
        "close": "Schlusskurs, Schluss, Zuletzt, Clôture, Dernier, Cierre, Fechamento, Chiusura, "
        "Último, Ostatnio, Laatste, Slotkoers, Senaste, Цена, Закрытие, Şimdi, Terakhir, Lần cuối, "
        "終値, 收市, 收盤價, اخر سعر",
        "volume": "Stück, Stuecke, Volumen, Объём, Hac., Wol., KL, 出来高, 交易量, 成交股數, الحجم",
        "bar": "Eröffn., Eröffnung, Erster, Hoch, Tief, Ouv., Ouverture, Plus Haut, Plus Bas, "
        "Apertura, Abertura, Máximo, Mínimo, Máxima, Mínima, Massimo, Max., Min., Hoog, Laag, "
        "Öppen, Högst, Lägst, Откр., Макс., Мин., Açılış, Yüksek, Düşük, Pembukaan, Tertinggi, "
        "Terendah, Mở, Cao, Thấp, 始値, 高値, 安値, 高, 低, 開市, 開盤價, 最高價, 最低價, افتتاح, "
        "أعلى, أدنى",
        "other": "Variation %, % var., Variação, Изм. %, Fark %, Perubahan%, Zmiana%, % Thay đổi, "
        "変化率 %, 前日比%, 변동 %",
    },
}

# Some vendors number their columns ("4. close") or add a unit ("Close (USD)").
_NUMBERED = re.compile(r"^\d+[a-z]?\. ")
_UNIT = re.compile(r"(?<=\S) ?[(\uff08][^()]*[)\uff09]$")
# Words for an adjustment, in a name that the table lacks.
ADJUSTING = re.compile(
    r"(?i)adj|ajust|bereinig|rettific|fa[ck]t[eo]u?r|split|[qh]fq|复权|調整|수정"
)
_WITH_SUFFIX = re.compile(r"(?i)(.+)[_ ](?:id|code|ticker|symbol)")


class Meaning(NamedTuple):
    """A column's role, and its rank among that role's names: the lowest is the best."""

    role: Role
    rank: int


def key(name: str) -> str:
    """A name without its case, accents, spaces and punctuation. A single letter keeps its case."""
    if name.isascii() and name.isalnum():
        return name.lower() if len(name) > 1 else name
    plain = unicodedata.normalize("NFKD", _NUMBERED.sub("", name.strip()).casefold())
    return "".join(filter(str.isalnum, plain))


def every(entry: str) -> list[str]:
    """What all the vendors have under one heading."""
    return [name for row in VENDORS.values() for name in row.get(entry, "").split(", ") if name]


_ROWS = {
    vendor: {
        key(name): role
        for role in sorted(ROLES, key=lambda role: role != "time")  # "time" is a date first.
        for name in row.get(role, "").split(", ")
        if name
    }
    for vendor, row in VENDORS.items()
}
_KNOWN = frozenset(name for row in _ROWS.values() for name in row)


@lru_cache(8)
def meanings(names: tuple[str, ...], short: bool = False) -> dict[str, Meaning]:
    """What those of a header's names that are known mean.

    The vendor that has most of the names decides where vendors differ. Names of one or two
    letters are tickers too, so they count only if ``short``, or if a vendor has most of the names.
    """
    keys = {name: spelled for name in set(names) if (spelled := _known_key(name))}
    present = set(keys.values())
    scores = {
        vendor: len(present & row.keys()) for vendor, row in _ROWS.items() if vendor != "common"
    }
    best = max(scores, key=scores.__getitem__)
    order = [best] * (scores[best] >= 3) + list(_ROWS)
    briefly = order if short else [best] * (scores[best] >= max(4, len(set(names)) / 2))
    found: dict[str, Meaning] = {}
    for vendor in order:
        for spelled, role in _ROWS[vendor].items() if present & _ROWS[vendor].keys() else ():
            if spelled in present and (vendor in briefly or not is_short(spelled)):
                found.setdefault(spelled, Meaning(role, len(found)))
    return {name: found[spelled] for name, spelled in keys.items() if spelled in found}


def role_of(name: str) -> Role | None:
    """What one name means by itself."""
    spelled = _known_key(name)
    return None if spelled is None or is_short(spelled) else _role_of_key(spelled)


def is_short(spelled: str) -> bool:
    """Whether a name, as ``key`` spells it, is of one or two Latin letters."""
    return len(spelled) <= 2 and spelled.isascii()


def is_sure(name: str) -> bool:
    """Whether a field's name is no ticker's. LOW, OPEN and NAV are tickers too."""
    return len(key(name)) > 4 or not name.isascii()


@lru_cache(None)
def _role_of_key(spelled: str) -> Role:
    return next(row[spelled] for row in _ROWS.values() if spelled in row)


def _known_key(name: str) -> str | None:
    if (spelled := key(name)) in _KNOWN:
        return spelled
    if name.isalnum():
        return None
    if (unit := _UNIT.search(name)) and not ADJUSTING.search(unit[0]):
        return spelled if (spelled := key(name[: unit.start()])) in _KNOWN else None
    if suffixed := _WITH_SUFFIX.fullmatch(name):
        # board_id names a line and sector_code a sector, but most such names are tickers'.
        return key(suffixed[1]) if role_of(suffixed[1]) in ("line", "other") else "code"
    return None
