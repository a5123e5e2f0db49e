"""Refusing a job that cannot fit, before anything is allocated."""

import psutil

from comove.runtime._cgroup import memory_headroom

# Asking takes a tenth of a millisecond, which a smaller job would notice.
_ALWAYS_FITS = 2**25


def fits(size: float) -> bool:
    """Whether ``size`` more bytes are available now."""
    return size <= _ALWAYS_FITS or size <= available_memory()


def available_memory() -> int:
    """The bytes that the machine can give without swapping, within a container's limit."""
    return int(min(psutil.virtual_memory().available, memory_headroom()))


def require_memory(size: float, job: str, advice: str = "") -> None:
    """Raise a MemoryError that names ``job`` unless ``size`` bytes are available."""
    if not fits(size):
        raise MemoryError(
            f"{job} needs {_gigabytes(size)} of memory, and "
            f"{_gigabytes(available_memory())} is available. {advice}".strip()
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"
