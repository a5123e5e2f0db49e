"""The package's shape: which way imports point, and what the public names are."""

import ast
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest

import comove as cm

PACKAGE = Path(cm.__file__).parent
LAYERS = [
    *("__main__", "cli", "view", "skfolio", "sklearn", "_load", "history"),
    *("risk", "ica", "graph", "cleaning", "io", "panel", "_frames", "_dates", "_kinds"),
    *("_backend", "kernels", "reference", "_contracts", "runtime"),
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for parts in ((prefix + alias.name).split(".") for alias in node.names):
                if parts[0] == "comove" and len(parts) > 1 and parts[1] in LAYERS:
                    yield parts[1]


def test_imports_point_down():
    upward = [
        (str(path.relative_to(PACKAGE)), layer)
        for path in PACKAGE.rglob("*.py")
        if path != PACKAGE / "__init__.py"
        for layer in imported_layers(path)
        if LAYERS.index(layer)
        < LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert upward == []


def test_kernels_and_their_twins_share_no_code():
    for ours, theirs in ("kernels", "reference"), ("reference", "kernels"):
        paths = list((PACKAGE / ours).rglob("*.py"))
        assert paths
        assert [path.name for path in paths if theirs in imported_layers(path)] == []


@pytest.mark.parametrize("name", sorted({*cm.kernels.__all__} & {*cm.reference.__all__}))
def test_each_kernel_has_a_twin_with_its_signature(name):
    ours, theirs = getattr(cm.kernels, name), getattr(cm.reference, name)
    assert ours is not theirs
    assert inspect.signature(ours) == inspect.signature(theirs)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_importing_comove_loads_no_other_package():
    code = "import sys, comove; print(*{'numpy', 'pandas', 'scipy', 'plotly'} & set(sys.modules))"
    assert python(code).stdout == "\n"


def test_the_environment_chooses_the_instruction_set():
    code = "import comove; print(comove.kernels.instruction_set())"
    assert python(code, COMOVE_ISA="baseline").stdout == "baseline\n"
    assert python(code, COMOVE_ISA="").stdout == f"{cm.kernels.instruction_sets()[-1]}\n"
    assert "COMOVE_ISA may be baseline" in python(code, COMOVE_ISA="mmx").stderr
