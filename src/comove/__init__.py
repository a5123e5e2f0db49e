"""comove finds what moves stocks together: independent shocks, and networks of peers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing comove, and ``comove --help``, cost next to nothing.
_HOMES = {
    "ConvergenceWarning": "runtime.checks",
    "DataWarning": "data.audit",
    "Decomposition": "ica.result",
    "History": "history.result",
    "Network": "graph.result",
    "Returns": "data.result",
    "SimulatedMarket": "data.simulation",
    "Story": "ica.story",
    "WindowWarning": "history.rolling",
    "download": "data.download",
    "jade": "ica.fit",
    "network": "graph.fit",
    "pca": "ica.fit",
    "read_prices": "data.reading",
    "report": "view.report",
    "returns": "data.cleaning",
    "rolling": "history.rolling",
    "shrunk_covariance": "graph.shrinkage",
    "simulate_market": "data.simulation",
}
_PACKAGES = ("kernels", "reference", "view")

__all__ = sorted([*_HOMES, *_PACKAGES])

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return import_module(f"comove.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'comove' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"comove.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
