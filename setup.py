"""Builds the compiled back end. Everything else is declared in pyproject.toml."""

from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# -std=c11 alone would turn fused multiply-add off. Python passes -fwrapv, which hampers loops.
FLAGS = ["-O3", "-g0", "-std=c11", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))
FAMILIES = sorted(path.parent.name for path in Path("src/comove/kernels").glob("*/native.pyx"))
KERNEL_BODIES = sorted(glob("csrc/*/*.c"))


def extension(name, sources=(), depends=()):
    return Extension(
        f"comove.kernels.{name.replace('/', '.')}",
        [f"src/comove/kernels/{name}.pyx", *sources],
        include_dirs=["csrc"],
        depends=[*HEADERS, *depends],
        extra_compile_args=FLAGS,
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


setup(
    ext_modules=cythonize(
        [
            # _dispatch holds all the C; the others bind one family of kernels each.
            extension("_dispatch", sorted(glob("csrc/*.c")), KERNEL_BODIES),
            *(extension(f"{family}/native") for family in FAMILIES),
        ],
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
