import html
import re

import numpy as np
import pandas as pd
import pytest
from real_data import panel

import comove as cm
from comove import DataWarning


def words(path):
    """What a reader sees of a page before its script runs."""
    text = path.read_text("utf-8")
    body = text[text.index("<body>") : text.index("<script")]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_page_opens_with_the_findings_and_the_audit(market, tmp_path):
    prices = market.prices.copy()
    prices.iloc[:100, 3] = np.nan
    with pytest.warns(DataWarning):
        text = words(cm.report(prices, tmp_path / "new" / "page.html", title="My book"))
    with pytest.warns(DataWarning):
        clean = cm.returns(prices)
    net, ica = cm.network(clean), cm.jade(clean)
    summary = text[: text.index("Which stocks move together")]
    assert summary.startswith("My book 23 stocks, 299 log returns")
    assert f"fall into {net.n_groups} groups" in summary
    assert net.stability.summary in summary
    assert f"came on {ica.largest_shocks(1)['date'][0]:%Y-%m-%d}" in summary
    assert f"{(ica.reliability() > 0.7).sum() or 'None'} of the 23 components" in summary
    scores = pd.DataFrame(map(ica.compare, clean.frame))
    assert f"better than PCA for {(scores['jade'] > scores['pca']).mean():.0%}" in summary
    assert clean.summary() in summary
    assert clean.audit["finding"][0] in summary
    assert "may be noise" not in text


def test_the_table_gives_each_stocks_return_on_the_day(clean, ica, net, tmp_path):
    text = words(cm.report(clean, tmp_path / "page.html", ica=ica, network=net))
    for shock in ica.largest_shocks(groups=net).itertuples():
        stock = shock.stocks.split(", ")[0]
        part = clean.frame.loc[shock.date, stock]
        struck = {"market": "the market", "stock": "one stock", "several": "several stocks"}
        scope = struck.get(shock.scope, f"group {shock.group}")
        row = f"{shock.date:%Y-%m-%d} {scope} {shock.component} {abs(shock.sigmas):.1f} {stock}"
        assert f"{row} {part:+.1%}" in text


def test_groups_in_noise_are_called_noise(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, (300, 30))
    text = words(cm.report(100 * np.exp(noise.cumsum(axis=0)), tmp_path / "page.html"))
    assert "The groups may be noise" in text
    assert "no more stable than noise" in text


@pytest.mark.parametrize(
    ("days", "stocks", "expected"),
    [
        (300, 1, "needs at least 3 stocks"),
        (300, 2, "needs at least 3 stocks"),
        (300, 3, "Which stocks move together"),
        (15, 6, "too few days"),
    ],
)
def test_small_panels_get_what_can_be_had(market, tmp_path, days, stocks, expected):
    text = words(cm.report(market.prices.iloc[:days, :stocks], tmp_path / "page.html"))
    assert expected in text
    assert "What struck them" in text
    assert "nan" not in text.lower().split()


def test_the_network_is_shown_when_jade_is_refused(clean, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise ValueError("there is a reason")

    monkeypatch.setattr("comove.view._report.jade", refuse)
    text = words(cm.report(clean, tmp_path / "page.html"))
    assert "JADE cannot run: there is a reason." in text
    assert "Which stocks move together" in text
    assert "What struck them" not in text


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
        {"splits": "adjust"},
    ]:
        with pytest.raises(ValueError, match=f"{next(iter(given))}="):
            cm.report(clean, path, **given)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page.html", "old")]


def test_cleaning_options_pass_through(market, tmp_path):
    page = cm.report(market.prices.iloc[:, :5], tmp_path / "page.html", kind="diff", end="2015-06")
    assert "price differences each, 2015-01-05 to 2015-06-30" in words(page)


def test_a_picker_too_large_to_hold_says_what_it_holds(clean, ica, tmp_path, monkeypatch):
    monkeypatch.setattr("comove.view._picker.MAX_RETURNS", 299 * 10)
    page = cm.report(clean, tmp_path / "page.html", ica=ica)
    assert "holds the 10 stocks that shocks hit hardest, of 24" in words(page)


def test_the_page_does_not_depend_on_the_workers(clean, tmp_path):
    one, two = (cm.report(clean, tmp_path / f"{n}.html", workers=n).read_bytes() for n in (1, 2))
    assert hash(one) == hash(two)  # A failure would otherwise compare megabytes line by line.


def test_progress_is_shown_on_request(clean, ica, tmp_path, capsys):
    cm.report(clean, tmp_path / "page.html", ica=ica, progress=True)
    assert "Report" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
def test_the_sp500_fits_in_25_megabytes(tmp_path):
    page = cm.report(panel("sp500_wide"), tmp_path / "page.html")
    assert page.stat().st_size < 25e6
    assert page.read_text("utf-8").partition("<script")[0].count("<option") == 457
