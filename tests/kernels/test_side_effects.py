"""In whole fits, a kernel and its twin write to the same arguments, and to no others."""

import inspect
from contextlib import ExitStack
from functools import partial
from unittest import mock

import numpy as np
import pytest

import comove as cm
from comove._backend import choose_backend
from comove._contracts.ica import IcaKernels
from comove._contracts.panel import PanelKernels
from comove._contracts.risk import RiskKernels
from comove.ica._jade import solving

FAMILIES = {"panel": PanelKernels, "ica": IcaKernels, "risk": RiskKernels}
WRITES = {
    "combine_series": {"out"},
    "filter_variance": {"out"},
    "orient": {"sources"},
    "push_velocity": {"velocity"},
}


def watching(kernel, written, *arguments, **options):
    given = inspect.signature(kernel).bind(*arguments, **options).arguments
    arrays = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
    before = {name: value.tobytes() for name, value in arrays.items()}
    result = kernel(*arguments, **options)
    for name, value in arrays.items():
        if value.tobytes() != before[name]:
            written.add("out" if value is given.get("out") else name)
    return result


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_only_these_arguments_are_written(backend):
    x = np.random.default_rng(0).laplace(size=(200, 6)) / 100
    written = {}
    with ExitStack() as stack:
        for family, protocol in FAMILIES.items():
            module = getattr(choose_backend(backend), family)
            for name in (name for name in vars(protocol) if not name.startswith("_")):
                spy = partial(watching, getattr(module, name), seen := set())
                written[name] = (
                    stack.enter_context(mock.patch.object(module, name, wraps=spy)),
                    seen,
                )
        for route in "jacobi", "tensor", "gram", "data":
            with mock.patch.object(solving, "choose_route", return_value=route):
                cm.jade(x, backend=backend)
        cm.infomax(x, backend=backend)
        cm.factors(x, backend=backend).risk(np.ones(6)).value_at_risk()
    assert [name for name, (spy, _) in written.items() if not spy.called] == []
    assert {name: seen for name, (_, seen) in written.items() if seen} == WRITES
