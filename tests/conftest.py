import os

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
