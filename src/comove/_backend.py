"""Choosing between the compiled kernels and their NumPy twins."""

from typing import Literal, NamedTuple

from comove._contracts.graph import GraphKernels
from comove._contracts.ica import IcaKernels
from comove._contracts.panel import PanelKernels
from comove._contracts.risk import RiskKernels
from comove.kernels import _graph, _ica, _panel, _risk
from comove.reference import _graph as _graph_twins
from comove.reference import _ica as _ica_twins
from comove.reference import _panel as _panel_twins
from comove.reference import _risk as _risk_twins
from comove.runtime._checks import check_choice

BackendName = Literal["native", "reference"]


class Backend(NamedTuple):
    """One implementation of each family of kernels. mypy holds both to the same protocols."""

    panel: PanelKernels
    ica: IcaKernels
    graph: GraphKernels
    risk: RiskKernels


_BACKENDS = {
    "native": Backend(_panel, _ica, _graph, _risk),
    "reference": Backend(_panel_twins, _ica_twins, _graph_twins, _risk_twins),
}


def choose_backend(name: BackendName) -> Backend:
    """The back end of this name."""
    return _BACKENDS[check_choice(name, "backend", _BACKENDS)]
