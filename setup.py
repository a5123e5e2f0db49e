"""Builds the compiled back end. Everything else is declared in pyproject.toml."""

import os
import shutil
import subprocess
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# -std=c11 alone would turn fused multiply-add off. Python passes -fwrapv, which hampers loops.
FLAGS = ["-O3", "-g0", "-std=c11", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))
NEEDS_GCC = (
    "error: MSVC cannot compile comove's vector kernels: install MinGW-w64's GCC "
    "(winget install BrechtSanders.WinLibs.POSIX.UCRT), and try again in a new terminal"
)


def extension(path):
    # _dispatch holds all the C; the others bind one family of kernels each, or LAPACK.
    whole = path.stem == "_dispatch"
    return Extension(
        ".".join(path.with_suffix("").parts[1:]),
        [path.as_posix(), *(sorted(glob("csrc/*.c")) if whole else [])],
        include_dirs=["csrc"],
        depends=[*HEADERS, *(sorted(glob("csrc/*/*.c")) if whole else [])],
        extra_compile_args=[*FLAGS],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


class BuildKernels(build_ext):
    """Runs Cython, and builds for Windows with MinGW's GCC or Clang, there or from elsewhere."""

    def finalize_options(self):
        self.distribution.ext_modules = cythonize(
            self.distribution.ext_modules,
            build_dir="build/cython",
            include_path=["src"],
            compiler_directives=DIRECTIVES,
        )
        super().finalize_options()

    def run(self):
        if self.plat_name.startswith("win"):
            self.choose_mingw()
        super().run()

    def choose_mingw(self):
        if self.compiler == "msvc" or not (os.environ.get("CC") or shutil.which("gcc")):
            raise SystemExit(NEEDS_GCC)
        self.compiler = "mingw32"

    def build_extensions(self):
        if self.plat_name.startswith("win"):
            version = subprocess.check_output([*self.compiler.compiler_so, "--version"])
            # GCC spills wide vectors with aligned moves, to a stack that Windows does not align
            # for them (GCC bug 54412). The assembler can write unaligned moves in their place.
            guard = [] if b"clang" in version else ["-Wa,-muse-unaligned-vector-move"]
            for each in self.extensions:
                each.extra_compile_args += ["-DMS_WIN64", *guard]
                each.extra_link_args += ["-static-libgcc"]
        super().build_extensions()

    def get_libraries(self, ext):
        # The stable ABI's DLL. setuptools would give MinGW that of one version of Python.
        return ["python3"] if self.plat_name.startswith("win") else super().get_libraries(ext)

    def get_ext_filename(self, name):
        if self.plat_name.startswith("win"):
            return f"{Path(*name.split('.'))}.pyd"
        return super().get_ext_filename(name)


setup(
    ext_modules=[extension(path) for path in sorted(Path("src").rglob("*.pyx"))],
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
