"""The report in headless Chromium, used as a reader uses it."""

import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import comove as cm

MARKUP = [
    "<img src onerror=ran=1>",
    "</script><b>A</b>",
    "M&M &lt;'\"",
    "%{x} $a$ {{ 1 }}",
    "constructor",
    "__proto__",
]
TITLE = "<i>Ours</i> & </title>"
pytestmark = pytest.mark.slow

SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
EDGES = """plot => plot._fullData.filter(t => t.visible && t.mode === "lines")
    .reduce((sum, t) => sum + t.x.length / 3, 0)"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=SOFTWARE_WEBGL)


@contextmanager
def opened(browser, path, width=1280, ready="body[data-ready]", first=""):
    """A page that must log no error and ask for nothing but its own file."""
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.set_default_timeout(60_000)
    page.add_init_script(first)
    page.errors, page.requests = [], []
    page.on("console", lambda note: note.type == "error" and page.errors.append(note.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda request: page.requests.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector(ready)
    yield page
    assert_quiet(page)
    page.close()


def assert_quiet(page):
    assert page.errors == []
    assert len([url for url in page.requests if not url.startswith(("data:", "blob:"))]) == 1


@pytest.fixture(scope="module")
def odd(market):
    """Returns in which some tickers are made of markup."""
    return cm.returns(market.prices.rename(columns=dict(zip(market.prices, MARKUP, strict=False))))


@pytest.fixture(scope="module")
def labels(market, odd):
    """Markup as tickers, as the names of the next stocks, and as every sector."""
    names = [*[None] * len(MARKUP), *MARKUP, *market.labels["name"][2 * len(MARKUP) :]]
    sectors = market.sectors.map(dict(enumerate([*MARKUP[:2], *MARKUP[-2:]])))
    return pd.DataFrame({"name": names, "sector": sectors.tolist()}, odd.frame.columns)


@pytest.fixture(scope="module")
def page(browser, odd, labels, tmp_path_factory):
    path, book = tmp_path_factory.mktemp("report") / "page.html", dict.fromkeys(MARKUP, 0.2)
    with opened(browser, cm.report(odd, path, labels=labels, portfolio=book, title=TITLE)) as page:
        yield page


def pick(page, typed):
    page.fill("#search", typed)
    page.press("#search", "Enter")


def chosen(page):
    return page.text_content("#stock .chosen")


def drawn(page, figure, *fields):
    """Some fields of each trace of a figure."""
    script = "(plot, keys) => plot.data.map((t) => keys.map((key) => Array.from(t[key] ?? [])))"
    return page.locator(f"#{figure}").evaluate(script, list(fields))


def view(page, name):
    page.click(f"button[value={name}]")
    page.wait_for_selector(f"#{name} .slider-label")
    return page.locator(f"#{name}")


def slide(page, plot, label):
    """Click the rail above one of its labels."""
    plot.locator(".slider-rail-touch-rect").scroll_into_view_if_needed()
    mark = plot.locator(".slider-labels .slider-label", has_text=label).bounding_box()
    rail = plot.locator(".slider-rail-rect").bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, rail["y"] + rail["height"] / 2)
    plot.locator(".slider-label", has_text=f"Quantile {label}").wait_for()


def assert_shows(page, ica, ticker, labels=None):
    """The script's series are the ones that Python would have drawn."""
    for draw in cm.view.weighted, cm.view.reconstruction, cm.view.thresholded:
        for method in "ica", "pca":
            figure = draw(ica, ticker, pca=method == "pca", labels=labels)
            plot = page.locator(f"#{draw.__name__}-{method}")
            traces = plot.evaluate("plot => plot.data.map(({ x, y }) => ({ x, y }))")
            for ours, theirs in zip(figure.data, traces, strict=True):
                assert theirs["x"] == list(map(str, ours.x))
                slack = 1e-6 * (np.nanmax(np.abs(ours.y)) + ica.mixing.loc[ticker].abs().sum())
                np.testing.assert_allclose(np.array(theirs["y"], float), ours.y, atol=slack)
            assert figure.layout.meta.items() <= plot.evaluate("plot => plot.layout.meta").items()
            assert plot.locator(".gtitle").text_content().startswith(chosen(page))
            assert "%{meta" not in plot.text_content()


def test_every_figure_is_drawn_offline_without_errors(page):
    assert page.locator("figure:not([hidden])").count() == 21
    assert page.locator("figure:not([hidden]):not(:has(.main-svg))").count() == 0
    assert page.locator(".modebar-btn[data-title*='Share' i]").count() == 0
    assert_quiet(page)


def test_the_slider_changes_the_edges_and_both_views_follow_it(page, odd):
    net = cm.network(odd)
    for name, quantile in ("network3", "0.97"), ("network2", "0.80"):
        plot = view(page, name)
        slide(page, plot, quantile)
        expected = net.at(quantile=float(quantile)).n_edges
        plot.get_by_text(f"{expected} edges").wait_for()
        assert plot.evaluate(EDGES) == expected != net.n_edges
    plot = view(page, "network3")
    plot.get_by_text(f"{expected} edges").wait_for()
    assert plot.evaluate(EDGES) == expected
    assert_quiet(page)


def test_the_scene_turns_and_keeps_its_angle_when_the_slider_moves(page):
    plot = view(page, "network3")
    assert plot.locator("canvas").count() > 0
    plot.scroll_into_view_if_needed()
    eye = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"
    before, box = plot.evaluate(eye), plot.bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 320, steps=4)
    page.mouse.up()
    page.wait_for_function(f"plot => Math.abs(({eye})(plot)[0]) > 0.2", arg=plot.element_handle())
    slide(page, plot, "0.85")
    pick(page, "SIM011")
    assert abs(plot.evaluate(eye)[0] - before[0]) > 0.2


def test_a_stock_is_found_by_its_ticker_or_any_part_of_its_name(page, labels):
    name = labels["name"]["SIM017"]
    for typed in "sim017", name.upper(), name[2:8]:
        pick(page, "SIM013")
        pick(page, typed)
        assert chosen(page) == name
    assert page.locator("#stock h2").bounding_box()["y"] < 100
    page.fill("#search", "SIM02")
    page.press("#search", "ArrowDown")
    page.press("#search", "Enter")
    assert chosen(page) == labels["name"]["SIM021"]
    page.fill("#search", "SIM02")
    page.locator("#matches li").nth(3).click()
    pick(page, "no such stock")
    assert page.text_content("#matches") == "No stock matches"
    assert chosen(page) == labels["name"]["SIM023"]
    page.fill("#search", "")


@pytest.mark.parametrize("ticker", ["SIM014", "SIM023"])
def test_a_stocks_part_shows_what_python_would(page, odd, labels, ticker):
    pick(page, ticker)
    assert_shows(page, cm.jade(odd), ticker, labels)
    model, peers = cm.factors(odd), cm.network(odd).peers(ticker, 8)
    split = cm.view.return_split(model, ticker).data
    for ours, (x, y) in zip(split, drawn(page, "split", "x", "y"), strict=True):
        assert x == list(map(str, ours.x))
        np.testing.assert_allclose(y, ours.y, atol=1e-6)
    ours = cm.view.exposures(model, ticker, labels=labels).data
    np.testing.assert_allclose(drawn(page, "exposures", "x")[0][0], ours[0].x, rtol=1e-6)
    assert drawn(page, "exposures", "text")[1:] == [[list(trace.text)] for trace in ours[1:]]
    month = odd.prices[ticker]["2016-01-25":]
    assert page.text_content("[data-fact=total]") == f"{month.iloc[-1] / month.iloc[0] - 1:+.1%}"
    names = labels["name"].fillna(labels.index.to_series())
    assert page.locator("#peers a").all_text_contents() == names[peers["ticker"]].tolist()
    assert f"{peers['affinity'][0]:.3f}" in page.text_content("#peers tbody tr")
    assert_quiet(page)


@pytest.mark.parametrize("name", ["network2", "network3"])
def test_choosing_a_factor_shows_it_and_lights_up_its_stocks(page, odd, labels, name):
    view(page, name)
    row = page.locator("#factor-table tbody tr").nth(2)
    row.locator("button").click()
    model = cm.factors(odd)
    factor = model.table(labels).query(
        "name == @title", local_dict={"title": row.locator("button").text_content()}
    )
    growth = cm.view.factor(model, factor.index[0]).data[0].y
    np.testing.assert_allclose(drawn(page, "factor", "y")[0][0], growth, atol=1e-6)
    page.wait_for_function(f"document.getElementById('{name}').data.at(-1).name === 'lit'")
    *_, (everyone,), (lit,) = drawn(page, name, "x")
    stocks = sorted(odd.frame)
    assert tuple(stocks[everyone.index(x)] for x in lit)[:8] == factor["stocks"].iloc[0]
    page.select_option("#lit", "")
    page.wait_for_function(f"document.getElementById('{name}').data.at(-1).name === 'stocks'")
    assert_quiet(page)


def test_a_click_on_a_stock_chooses_it(page):
    link = page.locator("#largest a").first
    link.click()
    assert chosen(page) == link.text_content()
    pick(page, "SIM014")
    plot = view(page, "network2")
    plot.scroll_into_view_if_needed()
    plot.locator(".point").last.click(force=True)
    page.locator("#stock .chosen", has_text="constructor").wait_for()


def test_a_click_in_the_scene_chooses_the_stock_under_it(page, labels):
    plot, name = view(page, "network3"), labels["name"]["SIM015"]
    pick(page, "SIM015")
    plot.locator(".annotation-text", has_text=name).wait_for()
    plot.evaluate("plot => plot.scrollIntoView()")
    x, y = plot.locator(".annotation-arrow-g path").first.evaluate(
        "arrow => { const { x, y } = arrow.getPointAtLength(arrow.getTotalLength())"
        ".matrixTransform(arrow.getScreenCTM()); return [x, y]; }"
    )
    pick(page, "SIM020")
    plot.evaluate("plot => plot.scrollIntoView()")
    page.mouse.move(x, y)
    plot.locator(".hovertext", has_text="SIM015").wait_for()
    page.mouse.down()
    page.locator("#stock .chosen", has_text=name).wait_for()
    page.mouse.up()
    assert_quiet(page)


def test_a_long_table_unfolds(page):
    rows = page.locator("#largest tbody tr:visible")
    assert rows.count() == 10
    page.click("#largest + .more")
    assert rows.count() == 25


@pytest.mark.parametrize("text", MARKUP)
def test_a_ticker_or_a_label_made_of_markup_stays_text(page, text):
    plot = view(page, "network2")
    for typed in f"SIM{len(MARKUP) + MARKUP.index(text):03}", text:
        pick(page, typed)
        assert chosen(page) == text
        assert page.text_content("#thresholded-ica .gtitle").startswith(f"{text} from 25")
        assert page.text_content("#split .gtitle").startswith(f"{text}: its return")
        assert plot.locator(".annotation-text").last.text_content() == text
    for part in "groups", "positions", "holdings":
        assert text in page.text_content(f"#{part}")
    assert text[:19] in " ".join(page.locator("#affinity .ytick").all_text_contents())
    if text not in MARKUP[2:4]:
        assert text in page.locator("#factor-table button, #groups b").all_text_contents()
    plot.evaluate(
        "(plot, i) => Plotly.Fx.hover(plot, [{ pointNumber: i, curveNumber: "
        "plot.data.length - 1 }])",
        sorted([*MARKUP, *(f"SIM{at:03}" for at in range(len(MARKUP), 24))]).index(text),
    )
    assert plot.locator(".hovertext").text_content().startswith(text)
    assert page.title() == page.text_content("h1") == TITLE
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert_quiet(page)


def test_stocks_that_a_fit_lacks_say_why_on_a_phone(browser, market, tmp_path):
    prices = market.prices
    prices.iloc[:100, 3] = prices.iloc[:280, 4] = np.nan
    labels = market.labels.assign(name=lambda table: table["name"] + " " + "W" * 60)
    with pytest.warns(cm.DataWarning):
        path = cm.report(prices, tmp_path / "page.html", labels=labels, portfolio={"SIM003": 1})
    with opened(browser, path, width=390) as page:
        assert "SIM003" in page.text_content("#stock h2")
        assert "The book holds 100.0%. It is not in the network" in page.text_content("#about")
        visible = [page.is_visible(f"#{part}") for part in ("split", "peers", "stories")]
        assert visible == [True, True, False]
        assert f"no price before {prices.index[100]:%Y-%m-%d}" in page.text_content("#about")
        assert (
            page.locator("#peers tbody td:nth-child(2)").all_text_contents()[:4] == ["Airlines"] * 4
        )
        pick(page, "SIM004")
        assert "not in the factor model (it has 19 returns" in page.text_content("#about")
        assert page.is_hidden("#split")
        pick(page, "SIM005")
        assert page.locator("#thresholded-ica .main-svg").first.bounding_box()["width"] > 350
        assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("width", [1280, 390])
def test_a_historys_page_is_drawn_and_its_factors_can_be_chosen(
    browser, past, market, tmp_path, width
):
    sectors = market.sectors.map(dict(enumerate([*MARKUP[:2], *MARKUP[-2:]])))
    path = cm.view.history_report(past, tmp_path / "page.html", labels=sectors)
    with opened(browser, path, width) as page:
        assert page.locator("figure:has(.main-svg)").count() == page.locator("figure").count() == 4
        page.locator("#factor-table button").first.click()
        growth = cm.view.lasting_factor(past, "market").data[0].y
        np.testing.assert_allclose(drawn(page, "factor", "y")[0][0], growth, atol=1e-6)
        assert "constructor" in page.text_content("#lineage")
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, width]


def test_a_fit_of_a_bare_frame_on_a_phone(browser, market, tmp_path):
    clean = cm.returns(market.prices.iloc[:120, :3])
    ica = cm.jade(clean.frame.iloc[:, ::-1])  # It knows no prices, and its columns are reversed.
    with opened(browser, cm.report(clean, tmp_path / "page.html", ica=ica), width=390) as page:
        pick(page, "SIM002")
        assert_shows(page, ica, "SIM002")
        assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("bare", [False, True])
def test_a_long_panel_is_thinned_as_python_thins_it(browser, minutes, tmp_path, bare):
    ica = cm.jade(minutes.frame if bare else minutes)
    with opened(browser, cm.report(minutes, tmp_path / "page.html", ica=ica), width=800) as page:
        for ticker in "BC":
            pick(page, ticker)
            assert_shows(page, ica, ticker)
        assert "Every number is computed on all rows" in page.text_content("#shocks")
        assert "Thinned" in page.text_content("#thresholded-ica")


def test_a_plain_array_of_three_prices(browser, market, tmp_path):
    prices = market.prices.to_numpy()[:, :3]
    with opened(browser, cm.report(prices, tmp_path / "page.html"), width=800) as page:
        pick(page, "2")
        x, y = drawn(page, "thresholded-ica", "x", "y")[0]
        assert x == list(range(300))
        np.testing.assert_allclose(y, prices[:, 2], rtol=1e-6)


def test_without_webgl_the_network_is_flat(browser, market, tmp_path):
    clean = cm.returns(market.prices.iloc[:120, ::5], "simple")
    refuse = """const get = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind === "2d" ? get.call(this, kind) : null; }"""
    with opened(browser, cm.report(clean, tmp_path / "page.html"), first=refuse) as page:
        assert page.is_disabled("button[value=network3]")
        assert page.locator("#network2 .point").count() == 5
        pick(page, "SIM010")
        assert_shows(page, cm.jade(clean), "SIM010")


def test_a_page_without_a_network_and_a_saved_figure_work(browser, market, ica, tmp_path):
    clean = cm.returns(market.prices.iloc[:120, :2], "diff")
    with opened(browser, cm.report(clean, tmp_path / "page.html")) as page:
        pick(page, "SIM001")
        assert_shows(page, cm.jade(clean), "SIM001")
    path = cm.view.save(cm.view.thresholded(ica, "SIM003"), tmp_path / "figure.html", TITLE)
    with opened(browser, path, ready=".gtitle") as page:
        assert page.text_content(".gtitle") == "SIM003 from 25 ICA shocks"
        assert page.title() == TITLE


def test_infomax_can_tell_the_shocks(browser, clean, tmp_path):
    fit = cm.infomax(clean)
    with opened(browser, cm.report(clean, tmp_path / "page.html", ica=fit)) as page:
        pick(page, "SIM009")
        assert_shows(page, fit, "SIM009")
        assert "Shocks: Infomax" in page.text_content("footer")
