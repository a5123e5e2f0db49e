"""Redraw these pictures from the simulated market: ``python docs/images/draw.py``.

It needs the test extra and Chromium.
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.signal import detrend

import comove as cm
from comove.cli import main

market = cm.simulate_market(n_stocks=240, n_days=750, seed=2, n_sectors=12, n_shocks=24)
returns = cm.returns(market.prices)
net, ica = cm.network(returns), cm.jade(returns)


def miss(stock):
    """How far the rebuilt price strays, beside what the best straight line leaves."""
    price, rebuilt = np.log(returns.prices[stock]), np.log(ica.reconstruct(stock).prices)
    return ((rebuilt - price) ** 2).mean() / detrend(price).var()


def save(name, png):
    picture = Image.open(io.BytesIO(png)).quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


stock = min(returns.frame, key=miss)  # the best case, not a typical one
figures = {
    "network": cm.view.network(net, dim=2, labels=market.labels).update_layout(height=640),
    "reconstruction": cm.view.thresholded(ica, stock, labels=market.labels),
}

with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 900}, device_scale_factor=1.25)
    for name, figure in figures.items():
        page.goto(cm.view.save(figure, Path(folder, f"{name}.html")).as_uri())
        save(name, page.locator(".svg-container").screenshot())

    main(["demo", "--out", folder])
    page.goto(Path(folder, "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    box = page.locator("#summary .lead").bounding_box()
    bottom = box["y"] + box["height"] + 8
    save("report", page.screenshot(clip={"x": 0, "y": 0, "width": 1200, "height": bottom}))
