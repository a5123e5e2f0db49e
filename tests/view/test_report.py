import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from real_data import panel, shared

import comove as cm
from comove import DataWarning
from comove.view._page import parts

YEAR = 261**0.5  # The simulated market has no holidays.
MONTH = "2016-01-26"


@pytest.fixture(scope="module")
def page(market, book, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "new" / "page.html"
    return cm.report(market.prices, path, labels=market.labels, portfolio=book, title="Ours")


@pytest.fixture
def ragged(market):
    """SIM003 lists late, SIM004 too late for the factors, and SIM005 is delisted."""
    prices = market.prices
    prices.iloc[:100, 3] = prices.iloc[:280, 4] = prices.iloc[250:, 5] = np.nan
    with pytest.warns(DataWarning):
        return cm.returns(prices)


def test_the_parts_come_in_order(page):
    found = re.findall(r'<section id="(\w+)"', page.read_text("utf-8"))
    assert found == ["summary", "book", "factors", "network", "stock", "shocks", "data"]


def test_the_first_screen_gives_the_models_own_figures(page, words, market, model, book):
    text, risk, table = words(page, "summary"), model.risk(book), model.table(market.labels)
    assert text.startswith("Ours 24 stocks, 2015-01-05 to 2016-02-25")
    assert "annualised at this data's 261 days a year" in text
    assert f"volatility {risk.volatility * YEAR:.1%} a year" in text
    assert f"99% value at risk {risk.value_at_risk():.2%} in a day" in text
    assert f"Expected shortfall {risk.expected_shortfall():.2%}" in text
    assert f"Return {model.attribute(book, MONTH).sum():+.2%} in the last month" in text
    assert f"market returned {(1 + model.returns['market'][MONTH:]).prod() - 1:+.1%}" in text
    now, usual = table.loc["market", ["volatility", "usual_volatility"]] * YEAR
    assert f"is {now:.1%} a year, against a usual {usual:.1%}" in text
    assert f"long the market: {risk.by_factor['market'] / risk.volatility:.0%} of the risk" in text
    ((stock, trade, left),) = risk.hedge(1).itertuples(index=False)
    assert f"hedge is to sell {market.labels['name'][stock]} ({stock})" in text
    assert f"sale of {-trade:.1%} of capital" in text
    assert f"to {left * YEAR:.1%} a year" in text


def test_the_books_tables_are_the_risks(page, words, market, model, book):
    risk, names = model.risk(book), market.labels["name"]
    for day in risk.worst_days(10).itertuples():
        assert f"{day.date:%Y-%m-%d} {day.loss:.2%} {day.loss_then:.2%}" in words(page, "worst")
    others = risk.hedge(3, market.prices.columns.drop(list(book)))
    for stock, trade, left in pd.concat([risk.hedge(3), others]).itertuples(index=False):
        row = f"{'Sell' if trade < 0 else 'Buy'} {abs(trade):.1%} {left * YEAR:.1%}"
        assert f"{stock} {market.labels['sector'][stock]} {row}" in words(page, "book")
    for stock, share in (risk.by_stock / risk.volatility).items():
        row = (
            f"{names[stock]} {stock} {market.labels['sector'][stock]} {book[stock]:.1%} {share:.1%}"
        )
        assert row in words(page, "positions")


def test_a_planted_month_is_what_the_first_screen_reports(words, tmp_path):
    market = cm.simulate_market(60, 750, n_shocks=0)
    prices = market.prices
    prices.iloc[-5:, :10] *= 0.85
    prices.iloc[-9:, 20] *= 1.2
    prices.iloc[-40:, 21] *= 1.25  # Too long ago.
    path = cm.report(prices, tmp_path / "p.html", labels=market.labels, portfolio={"SIM020": 1})
    text, dates = words(path, "summary"), prices.index.strftime("%Y-%m-%d")
    assert re.search("largest driver is Airlines|Airlines now moves stocks more", text)
    assert re.search(rf"Airlines -1\d\.\d% on {dates[-5]}", text)
    assert re.search(rf"\(SIM020\) \+\d\d\.\d% on {dates[-9]}", text)
    assert f"the book holds {market.labels['name']['SIM020']}" in text
    assert dates[-40] not in words(path, "alerts")
    assert not re.search(r"hedge is to sell [^(]*\(SIM020", text)


def test_factors_and_groups_are_named_and_a_stray_is_found(market, clean, words, tmp_path):
    labels = market.labels.drop("SIM023")
    labels.loc["SIM000", "sector"] = "Banks"
    path = cm.report(clean, tmp_path / "page.html", labels=labels.rename(str.lower))
    for row in cm.factors(clean).table(labels).itertuples():
        assert row.name in words(path, "factor-table")
        assert f"{row.volatility * YEAR:.1%} usually {row.usual_volatility * YEAR:.1%}" in words(
            path
        )
    assert "1 stock trades with another sector" in words(path, "strays")
    assert words(path, "strays").endswith("Airlines Banks Askadia Air")
    assert "The labels lack 1 stock: SIM023." in words(path, "data")


@pytest.mark.parametrize("form", [dict, lambda s: s.rename(None), pd.DataFrame])
def test_sectors_alone_name_the_groups_and_leave_the_tickers(market, clean, words, tmp_path, form):
    path = cm.report(clean, tmp_path / "page.html", labels=form(market.labels["sector"]))
    assert re.search(r"Airlines SIM00\d, SIM", words(path, "groups"))


def test_files_as_people_save_them_give_the_same_page(page, market, tmp_path):
    (tmp_path / "book.csv").write_text(
        "Fund I\n\nSymbol;Weight\nsim001;40%\nsim002;30%\nsim008;50,0%\nsim020;(35%)\nTotal;85%\n"
    )
    market.labels.rename(columns={"name": "Company"}).to_excel(tmp_path / "labels.xlsx")
    files = {"labels": tmp_path / "labels.xlsx", "portfolio": tmp_path / "book.csv"}
    same = cm.report(market.prices, tmp_path / "page.html", title="Ours", **files)
    assert hash(same.read_bytes()) == hash(page.read_bytes())


def test_a_book_in_money_is_reported_in_money(clean, model, book, words, tmp_path):
    values = pd.Series(book) * 1e8
    text = words(cm.report(clean, tmp_path / "page.html", portfolio=values), "summary")
    assert f"volatility {model.risk(values).volatility * YEAR / 1e6:.1f}m a year" in text
    assert "net 85.0m, gross 155.0m" in text


def test_a_late_listing_can_be_held_and_a_delisting_is_flagged(ragged, words, tmp_path):
    book = {"SIM003": 0.5, "SIM005": 0.2, "SIM010": 0.3}
    path = cm.report(ragged, tmp_path / "page.html", portfolio=book)
    with pytest.warns(DataWarning):
        model = cm.factors(ragged)
    assert f"volatility {model.risk(book).volatility * YEAR:.1%}" in words(path, "summary")
    assert "1 holding had no recent price The risk of SIM005 (50 days)" in words(path, "summary")
    assert ragged.summary() in words(path, "summary")
    assert f"1 stock SIM004 {model.left_out['SIM004']}" in words(path, "unmodelled")
    assert all(finding in words(path, "audit") for finding in ragged.audit["finding"])


@pytest.mark.parametrize(
    ("book", "cause"),
    [
        ({"SIM004": 1}, r"risk of SIM004 \(it has 19 returns, and needs 60\)"),
        ({"SIM001": 1, "SIM-012": 1}, "'SIM-012', not among .* Did you mean 'SIM012'"),
        ({"SIM001": 0}, "holds nothing"),
    ],
)
def test_a_book_whose_risk_cannot_be_known_stops_the_run(ragged, tmp_path, book, cause):
    with pytest.raises(ValueError, match=cause):
        cm.report(ragged, tmp_path / "page.html", portfolio=book)
    assert not list(tmp_path.iterdir())


def test_a_model_that_was_updated_to_the_last_day_is_shown(market, clean, book, words, tmp_path):
    model = cm.factors(cm.returns(market.prices[:-30]), 3)
    with pytest.raises(ValueError, match="factors= was fitted to other"):
        cm.report(clean, tmp_path / "page.html", factors=model)
    model = model.update(market.prices[-30:])
    text = words(cm.report(clean, tmp_path / "page.html", factors=model, portfolio=book))
    assert f"volatility {model.risk(book).volatility * YEAR:.1%}" in text
    assert "of 3 factors" in text


def test_only_stable_groups_are_called_stable(market, words, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, (300, 20)).cumsum(axis=0)
    clean = cm.returns(
        market.prices.join(pd.DataFrame(np.exp(noise), market.prices.index).add_prefix("N"))
    )
    stable = cm.network(clean).group_table()["stability"] >= 0.3
    assert 0 < stable.sum() < len(stable)
    text = words(cm.report(clean, tmp_path / "page.html"), "summary")
    assert f"fall into {len(stable)} groups, {stable.sum()} of them stable" in text


def test_the_shocks_are_told_as_the_fit_has_them(clean, ica, net, words, tmp_path):
    path = cm.report(clean, tmp_path / "page.html", ica=ica, network=net)
    text, shocks = words(path, "shocks"), ica.largest_shocks(groups=net)
    assert f"came on {shocks['date'][0]:%Y-%m-%d}" in text
    scores = pd.DataFrame(map(ica.compare, clean.frame))
    assert f"better than PCA for {(scores['jade'] > scores['pca']).mean():.0%} of stocks" in text
    struck = {"market": "the market", "stock": "one stock", "several": "several stocks"}
    for shock in shocks.itertuples():
        stock = shock.stocks.split(", ")[0]
        scope = struck.get(shock.scope) or ", ".join(net.group_table()["central"][shock.group][:3])
        row = f"{shock.date:%Y-%m-%d} {scope} {shock.component} {abs(shock.sigmas):.1f} {stock}"
        assert f"{row} {clean.prices[stock].pct_change()[shock.date]:+.1%}" in text


def test_the_components_reliability_is_shown_once_it_is_known(clean, words, tmp_path):
    ica = cm.jade(clean, 4)
    assert "have not been tested" in words(cm.report(clean, tmp_path / "page.html", ica=ica))
    lasting = (ica.reliability(1) > 0.7).sum() or "None"
    text = words(cm.report(clean, tmp_path / "page.html", ica=ica))
    assert re.search(f"{lasting} of them (is|are) found again", text)


def test_noise_is_called_noise_even_beside_a_book(words, tmp_path):
    prices = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, (300, 30)).cumsum(axis=0))
    text = words(cm.report(prices, tmp_path / "page.html", portfolio={3: 0.5, 4: 0.5}), "summary")
    assert "share no factor that lasts" in text
    assert "The groups may be noise" in text
    assert "volatilities are those of one row" in text


@pytest.mark.parametrize(
    ("days", "stocks", "expected"),
    [
        (300, 1, "factors need 2 stocks or more"),
        (300, 2, "needs at least 3 stocks"),
        (300, 3, "Which stocks move together"),
        (15, 6, "90% value at risk"),
        (8, 6, "factors need 10 days"),
    ],
)
def test_small_panels_get_what_can_be_had(market, words, tmp_path, days, stocks, expected):
    book = None if expected.startswith("factors") else {"SIM000": 1}
    text = words(cm.report(market.prices.iloc[:days, :stocks], tmp_path / "p.html", portfolio=book))
    assert expected in text
    assert "What struck them" in text
    assert not re.search(r"\bnan\b|\binf\b", text.lower())


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
@pytest.mark.parametrize(
    ("dates", "year"),
    [
        (pd.period_range("2000", periods=300, freq="M"), "12 months"),
        (pd.date_range("2000", periods=300, freq="W-FRI"), "52 weeks"),
        (pd.date_range("2024-03-01 09:00", periods=300, freq="h", tz="Europe/Paris"), "bars"),
        (pd.Index([f"t{row:03}" for row in range(300)]), None),
    ],
)
def test_any_kind_of_row_can_carry_a_book(market, book, words, tmp_path, dates, year):
    prices = market.prices.set_axis(dates)
    text = words(cm.report(prices, tmp_path / "page.html", portfolio=book))
    assert f"{year} a year." in text if year else "those of one row" in text
    rows = re.search(r"Return (\S+) in the last (\d+|month)", text)
    count = 5 if rows[2] == "month" else int(rows[2])
    assert rows[1] == f"{(prices.pct_change()[list(book)][-count:] @ pd.Series(book)).sum():+.2%}"


def test_the_network_is_shown_when_jade_is_refused(clean, words, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise ValueError("there is a reason")

    monkeypatch.setattr("comove.view._report.jade", refuse)
    text = words(cm.report(clean, tmp_path / "page.html"))
    assert "JADE cannot run: there is a reason." in text
    assert "Which stocks move together" in text
    assert "What struck them" not in text


def test_every_chart_on_a_page_is_one_that_plotly_accepts(
    market, book, past, tmp_path, monkeypatch
):
    """A page skips Plotly's checks, and a browser passes over a misspelt property in silence."""
    charts = []

    def gather(value):
        if isinstance(value, dict) and "layout" in value:
            charts.append(cm.view._style.Chart(value["data"], value["layout"]))
        elif isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                gather(each)

    monkeypatch.setattr(
        parts, "write_page", lambda path, _, content, __: (gather(content), path.touch())
    )
    cm.report(market.prices, tmp_path / "page.html", labels=market.labels, portfolio=book)
    cm.view.history_report(past, tmp_path / "page.html")
    assert len(charts) > 30
    assert all(isinstance(chart.figure(), go.Figure) for chart in charts)


def test_results_of_other_data_are_refused_and_the_old_page_stays(market, clean, ica, tmp_path):
    path = tmp_path / "page.html"
    path.write_text("old")
    for given in [
        {"ica": cm.jade(clean.frame.iloc[:, 1:], 3)},
        {"ica": cm.jade(clean.frame.iloc[1:], 3)},
        {"ica": cm.jade(cm.returns(market.prices, "diff"), 3)},
        {"ica": cm.jade(clean.frame.to_numpy(), 3)},
        {"ica": ica.principal},
        {"network": cm.network(clean.frame.iloc[:200])},
        {"network": ica},
        {"factors": ica},
        {"factors": cm.factors(market.prices.pct_change()[1:] * 2)},
        {"factors": cm.factors(clean.frame.to_numpy())},
        {"splits": "adjust"},
    ]:
        with pytest.raises(ValueError, match=f"{next(iter(given))}="):
            cm.report(clean, path, **given)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page.html", "old")]


def test_cleaning_options_pass_through(market, words, tmp_path):
    page = cm.report(market.prices.iloc[:, :5], tmp_path / "page.html", kind="diff", end="2015-06")
    assert "2015-01-05 to 2015-06-30" in words(page)
    assert "127 price differences each" in words(page)


def test_a_page_that_cannot_hold_every_story_says_so(clean, ica, words, tmp_path, monkeypatch):
    monkeypatch.setattr("comove.view._page.stories.MAX_RETURNS", 299 * 10)
    page = cm.report(clean, tmp_path / "page.html", ica=ica)
    assert "holds the 10 stocks that shocks hit hardest, of 24" in words(page)


def test_the_page_does_not_depend_on_the_workers(clean, tmp_path):
    one, two = (cm.report(clean, tmp_path / f"{n}.html", workers=n).read_bytes() for n in (1, 2))
    assert hash(one) == hash(two)  # A failure would otherwise compare megabytes line by line.


def test_progress_is_shown_on_request(clean, ica, tmp_path, capsys):
    cm.report(clean, tmp_path / "page.html", ica=ica, progress=True)
    assert "Report" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::comove.DataWarning")
def test_the_sp500_has_its_names_and_fits_in_15_megabytes(words, tmp_path):
    labels = shared("data", "sp500_wide.sectors.csv")
    page = cm.report(panel("sp500_wide"), tmp_path / "page.html", labels=labels)
    assert page.stat().st_size < 14.7e6
    assert "252 days a year" in words(page)
    assert "Airlines" in words(page, "factor-table")
    assert "Airlines DAL, UAL" in words(page, "groups")
