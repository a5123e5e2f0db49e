"""Every public name has a numpydoc docstring whose example runs."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

MODULES = [
    "comove",
    *(f"comove.{name}" for name in ["kernels", "reference", "view", "sklearn", "skfolio"]),
]


def public():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            if not inspect.ismodule(thing := getattr(module, name)):
                yield pytest.param(thing, id=f"{module.__name__}.{name}")


def methods(cls):
    return [
        member
        for name, member in inspect.getmembers(cls, inspect.isfunction)
        if not name.startswith("_") and member.__module__.startswith("comove.")
    ]


def section(thing, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^\S[^\n]*\n-+\n|\Z)", inspect.getdoc(thing), re.M | re.S
    )
    return found[1] if found else ""


@pytest.mark.parametrize("thing", list(public()))
def test_the_docstring_gives_every_parameter_and_the_result(thing):
    for function in methods(thing) if inspect.isclass(thing) else [thing]:
        signature = inspect.signature(function)
        listed = set(re.findall(r"\w+", section(function, "Parameters")))
        assert set(signature.parameters) - {"self"} <= listed, function.__qualname__
        if signature.return_annotation not in (None, "None"):
            assert section(function, "Returns"), function.__qualname__


@pytest.mark.parametrize("thing", list(public()))
def test_the_example_runs(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert ">>>" in section(thing, "Examples")
    for owner in [thing, *(methods(thing) if inspect.isclass(thing) else [])]:
        test = doctest.DocTestParser().get_doctest(
            inspect.getdoc(owner), {}, owner.__name__, None, 0
        )
        assert not runner.run(test).failed
