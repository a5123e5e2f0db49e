"""The largest input that comove takes. Each limit is checked before the memory is allocated."""

from comove.runtime._memory import require_memory

MAX_FILE_BYTES = 2 * 10**9
MAX_FILES = 100_000
MAX_STOCKS = 100_000
MAX_CELLS = 500_000_000


def check_bytes(size: int) -> None:
    """Refuse a file of more than the limit, once unpacked."""
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"it holds more than the limit of {MAX_FILE_BYTES / 1e9:g} GB; split it into several"
        )
    require_memory(6 * size, f"Reading {size / 1e6:,.0f} MB")


def check_files(count: int) -> None:
    """Refuse too many files, or none."""
    if not 0 < count <= MAX_FILES:
        raise ValueError(f"from 1 to {MAX_FILES:,} files can be read, not {count:,}")


def check_shape(rows: int, columns: int, copies: int = 3) -> None:
    """Refuse a table past the limits, or of which memory cannot hold ``copies``."""
    if columns > MAX_STOCKS:
        raise ValueError(f"{columns:,} columns are more than the limit of {MAX_STOCKS:,}")
    shape = f"{rows:,} rows x {columns:,} columns"
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{shape} are more than the limit of {MAX_CELLS:,} cells")
    require_memory(8 * copies * rows * columns, f"A table of {shape}")
