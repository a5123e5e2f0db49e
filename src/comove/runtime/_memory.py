"""Refusing a job that cannot fit, before anything is allocated."""

_ALWAYS_FITS = 2**27


def fits(size: float) -> bool:
    """Whether ``size`` more bytes are available now."""
    return size <= _ALWAYS_FITS or size <= available_memory()


def available_memory() -> int:
    """The bytes that the machine can give without swapping."""
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(size: float, job: str, advice: str = "") -> None:
    """Raise a MemoryError that names ``job`` unless ``size`` bytes are available."""
    if not fits(size):
        raise MemoryError(
            f"{job} needs {size / 1e9:,.1f} GB of memory, and "
            f"{available_memory() / 1e9:,.1f} GB is available. {advice}".strip()
        )
