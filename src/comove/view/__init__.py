"""Plotly figures of the results, ready for a notebook. ``comove.report`` gathers them on a page."""

from comove.view._events import attribution, reliability, shocks
from comove.view._graph import network
from comove.view._matrices import affinity, eigenvalues
from comove.view._offline import save
from comove.view._rolling import history
from comove.view._stacks import components, prices, returns
from comove.view._stories import reconstruction, thresholded, weighted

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
