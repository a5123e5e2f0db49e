"""The report in headless Chromium, used as a reader uses it."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest

import comove as cm

MARKUP = [
    "<img src=x onerror=window.ran=1>",
    "</script><b>A</b>",
    "M&M &lt;'\"",
    "%{x} $a$ {{ 1 }}",
]
TITLE = "<i>Ours</i> & </title>"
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
def page(browser, odd, tmp_path_factory):
    path = cm.report(odd, tmp_path_factory.mktemp("report") / "page.html", title=TITLE)
    with opened(browser, path) as page:
        yield page


def pick(page, ticker):
    page.select_option("#picker", label=ticker)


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


def assert_shows(page, ica, ticker):
    """The script's series are the ones that Python would have drawn."""
    for draw in cm.view.weighted, cm.view.reconstruction, cm.view.thresholded:
        for method in "jade", "pca":
            figure = draw(ica, ticker, pca=method == "pca")
            plot = page.locator(f"#{draw.__name__}-{method}")
            traces = plot.evaluate("plot => plot.data.map(({ x, y }) => ({ x, y }))")
            for ours, theirs in zip(figure.data, traces, strict=True):
                assert theirs["x"] == list(map(str, ours.x))
                slack = 1e-6 * (np.nanmax(np.abs(ours.y)) + ica.mixing.loc[ticker].abs().sum())
                np.testing.assert_allclose(np.array(theirs["y"], float), ours.y, atol=slack)
            assert figure.layout.meta.items() <= plot.evaluate("plot => plot.layout.meta").items()
            assert plot.locator(".gtitle").text_content().startswith(ticker)
            assert "%{meta" not in plot.text_content()


def test_every_figure_is_drawn_offline_without_errors(page):
    assert page.locator("figure:not([hidden])").count() == 15
    assert page.locator("figure:not([hidden]):not(:has(.main-svg))").count() == 0
    assert page.locator("#network3 canvas").count() > 0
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
    plot.scroll_into_view_if_needed()
    eye = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"
    before, box = plot.evaluate(eye), plot.bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 320, steps=4)
    page.mouse.up()
    page.wait_for_function("document.getElementById('network3').layout.scene.camera.eye.x !== 0")
    slide(page, plot, "0.85")
    pick(page, "SIM011")
    assert abs(plot.evaluate(eye)[0] - before[0]) > 0.2


def test_the_picker_changes_the_stock(page, odd):
    ica = cm.jade(odd)
    assert sorted(page.locator("#picker option").all_text_contents()) == sorted(odd.frame)
    for ticker in "SIM009", "SIM023":
        pick(page, ticker)
        assert_shows(page, ica, ticker)
    assert_quiet(page)


def test_a_click_on_a_stock_chooses_it(page):
    link = page.locator("#largest a").first
    link.click()
    assert page.text_content("#chosen") == link.text_content()
    pick(page, "SIM004")
    plot = view(page, "network2")
    plot.scroll_into_view_if_needed()
    plot.locator(".point").last.click(force=True)
    plot.locator(".annotation-text", has_text="SIM023").wait_for()
    assert page.text_content("#chosen") == "SIM023"


def test_a_click_in_the_scene_chooses_the_stock_under_it(page):
    plot = view(page, "network3")
    pick(page, "SIM015")
    plot.locator(".annotation-text", has_text="SIM015").wait_for()
    plot.evaluate("plot => plot.scrollIntoView()")
    x, y = plot.locator(".annotation-arrow-g path").first.evaluate(
        "arrow => { const { x, y } = arrow.getPointAtLength(arrow.getTotalLength())"
        ".matrixTransform(arrow.getScreenCTM()); return [x, y]; }"
    )
    pick(page, "SIM004")
    page.mouse.move(x, y)
    plot.locator(".hovertext", has_text="SIM015").wait_for()
    page.mouse.down()
    page.locator("#chosen", has_text="SIM015").wait_for()
    page.mouse.up()
    assert_quiet(page)


@pytest.mark.parametrize("ticker", MARKUP)
def test_a_ticker_made_of_markup_stays_text(page, ticker):
    plot = view(page, "network2")
    pick(page, ticker)
    assert page.text_content("#chosen") == ticker
    assert page.text_content("#thresholded-jade .gtitle").startswith(f"{ticker} from 25")
    assert plot.locator(".annotation-text").text_content() == ticker
    assert ticker in page.text_content("#groups")
    assert ticker in page.locator("#affinity .ytick").all_text_contents()
    labels = plot.locator(".textpoint").all_text_contents()
    plot.evaluate(
        "(plot, i) => Plotly.Fx.hover(plot, [{ pointNumber: i, curveNumber: "
        "plot.data.findIndex((t) => t.visible && t.name === 'stocks') }])",
        labels.index(ticker),
    )
    assert plot.locator(".hovertext").text_content().startswith(f"{ticker}group")
    assert page.title() == page.text_content("h1") == TITLE
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert_quiet(page)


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
        assert "Every number is computed on all rows" in page.text_content("#events")
        assert "Thinned" in page.text_content("#thresholded-jade")


def test_a_plain_array_of_three_prices(browser, market, tmp_path):
    prices = market.prices.to_numpy()[:, :3]
    with opened(browser, cm.report(prices, tmp_path / "page.html"), width=800) as page:
        assert page.locator("#picker option").all_text_contents() == ["0", "1", "2"]
        pick(page, "2")
        drawn = page.evaluate("document.getElementById('thresholded-jade').data[0]")
        assert drawn["x"] == list(range(300))
        np.testing.assert_allclose(drawn["y"], prices[:, 2], rtol=1e-6)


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
