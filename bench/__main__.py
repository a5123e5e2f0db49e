"""``python -m bench [SUITE ...]`` prints the machine, the versions and each suite's tables."""

import argparse
import pkgutil
from importlib import import_module

from bench import suites
from bench.harness import describe_machine

names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)}")
chosen = parser.parse_args().suites or names
if unknown := set(chosen) - set(names):
    parser.error(f"no suite {min(unknown)!r}; choose from {', '.join(names)}")

print(describe_machine())
for name in chosen:
    import_module(f"bench.suites.{name}").run()
