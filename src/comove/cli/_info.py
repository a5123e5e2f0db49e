"""``comove info``: what to quote in a bug report, or beside a timing."""

import argparse
import platform

import comove as cm

HELP = "show versions, instruction sets and workers"

_REQUIRED = (
    "numpy",
    "scipy",
    "pandas",
    "networkx",
    "python-louvain",
    "joblib",
    "plotly",
    "pyarrow",
)
_EXTRAS = ("scikit-learn", "skfolio", "yfinance", "dask")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    from comove import kernels
    from comove.runtime._threads import count_workers

    facts = {
        "comove": cm.__version__,
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "instruction set": kernels.instruction_set(),
        "this CPU has": ", ".join(kernels.instruction_sets()),
        "workers": count_workers(None),
        **{name: _version(name) for name in _REQUIRED + _EXTRAS},
    }
    for name, fact in facts.items():
        print(f"{name:<17}{fact}")


def _version(package: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
