"""Redraw these pictures from the simulated market: ``python docs/images/draw.py``.

It needs the test extra and Chromium.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import comove as cm

market = cm.simulate_market(n_stocks=120, n_days=1250, seed=0)
returns = cm.returns(market.prices)
net, ica = cm.network(returns), cm.jade(returns)
stock = market.shocks["ticker"].dropna().iloc[0]
figures = {
    "network": cm.view.network(net, dim=2).update_layout(width=1000, height=640),
    "reconstruction": cm.view.thresholded(ica, stock).update_layout(width=1000),
}

with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(device_scale_factor=1.6)
    for name, figure in figures.items():
        page.goto(cm.view.save(figure, Path(folder, f"{name}.html")).as_uri())
        picture = Image.open(io.BytesIO(page.locator(".svg-container").screenshot()))
        picture.quantize(256).save(Path(__file__).with_name(f"{name}.png"), optimize=True)
