"""Plotly figures of the results, ready for a notebook. ``comove.report`` gathers them on a page."""

from comove.view.events import attribution, reliability, shocks
from comove.view.graph import network
from comove.view.matrices import affinity, eigenvalues
from comove.view.offline import save
from comove.view.rolling import history
from comove.view.stacks import components, prices, returns
from comove.view.stories import reconstruction, thresholded, weighted

__all__ = [
    "affinity",
    "attribution",
    "components",
    "eigenvalues",
    "history",
    "network",
    "prices",
    "reconstruction",
    "reliability",
    "returns",
    "save",
    "shocks",
    "thresholded",
    "weighted",
]
