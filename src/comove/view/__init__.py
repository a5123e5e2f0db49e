"""Plotly figures of the results, ready for a notebook. ``comove.report`` gathers them on a page."""

import lazy_loader as _lazy_loader

# The names in __init__.pyi load on first use, so that a report pays only for those that it draws.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
