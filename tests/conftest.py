import ctypes
import itertools
import os
import re
import sys

import pytest
from hypothesis import HealthCheck, settings

import comove._backend  # noqa: F401  Tests reach the private kernels as attributes.
from comove import kernels

settings.register_profile(
    "comove",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("comove"), derandomize=False, max_examples=500, print_blob=True
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "comove"))


@pytest.fixture(params=kernels.instruction_sets())
def instruction_set(request):
    """Runs a test once under each instruction set that the CPU has."""
    before = kernels.instruction_set()
    kernels.use_instruction_set(request.param)
    yield request.param
    kernels.use_instruction_set(before)


# What Wine itself cannot do, and the tests that need it. Each fails there without comove too.
BEYOND_WINE = {
    "joblib's loky processes hang on Wine's pipes": r"loky|test_joblib_workers|kills_its_process",
    "Dask waits for ever for Windows' coarse clock, which Wine's is not": r"test_\w*dask",
    "Wine 8 makes no symbolic links": r"through_a_link",
}


def pytest_collection_modifyitems(items):
    if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        for item, (reason, pattern) in itertools.product(items, BEYOND_WINE.items()):
            if re.search(pattern, item.nodeid):
                item.add_marker(pytest.mark.skip(reason=reason))
