"""The real panels and R's results, which lie beside the checkout in ../shared."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(*parts):
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return SHARED.joinpath(*parts)


@cache
def panel(name):
    """A panel as it stands in its file. Callers share it, so they must not change it."""
    return pd.read_csv(shared("data", f"{name}.csv.gz"), index_col=0, parse_dates=True)


def log_returns(name):
    """Log returns of the complete columns, with no cleaning."""
    return np.log(panel(name).dropna(axis=1)).diff().iloc[1:]


def expected(name, **options):
    return pd.read_csv(shared("expected", f"{name}.csv"), **options)
