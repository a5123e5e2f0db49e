"""The limits that Linux control groups put on this process, as in a container or a batch job.

A limit may stand on the process's own group or on any above it, in version 1's files or 2's.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_PROC = Path("/proc/self")


@cache
def cpu_quota() -> float:
    """The cores' worth of time that the process may use, or infinity."""
    cores = math.inf
    for group in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # No limit reads "max" in version 2, and -1 in 1.
                quota, period = (int(word) for name in names for word in _words(group / name))
                cores = min(cores, quota / period) if quota > 0 else cores
    return cores


def memory_headroom() -> float:
    """The bytes that the process can take before its group is out of memory, or infinity."""
    headroom = math.inf
    for group in _groups("memory"):
        for *names, total in (
            ("memory.max", "memory.current", ""),
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ):
            with suppress(OSError, ValueError):
                limit, used = (int(_words(group / name)[0]) for name in names)
                if limit < 2**62:  # Version 1's way to say that there is none.
                    # Cached files count as used, but the kernel drops them before it kills.
                    words = _words(group / "memory.stat")
                    sizes = dict(zip(words[::2], map(int, words[1::2]), strict=True))
                    files = (sizes.get(f"{total}{age}_file", 0) for age in ("active", "inactive"))
                    headroom = min(headroom, max(limit - used + sum(files), 0))
    return headroom


@cache
def _groups(controller: str) -> list[Path]:
    """The folders of the process's group and of those above it, as far as they are mounted."""
    try:
        memberships, mounts = (
            os.fsdecode((_PROC / name).read_bytes()).splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:
        return []
    folders = []
    for _, controllers, own in (line.split(":", 2) for line in memberships):
        if not controllers or controller in controllers.split(","):  # Version 2 names none.
            for root, point in _mounts(mounts, controller if controllers else None):
                # A container may have its own group mounted, yet be told the host's name for it.
                path = PurePosixPath(own)
                below = path.relative_to(root) if path.is_relative_to(root) else PurePosixPath()
                folders += [Path(point, part) for part in (below, *below.parents)]
    return folders


def _mounts(mounts: list[str], controller: str | None) -> Iterator[tuple[str, str]]:
    """Which group is mounted where, for a controller of version 1 or else for version 2."""
    for fields in map(str.split, mounts):
        kind, options = fields[fields.index("-") + 1], fields[-1].split(",")
        if (kind == "cgroup" and controller in options) if controller else kind == "cgroup2":
            yield fields[3], fields[4]


def _words(path: Path) -> list[str]:
    return path.read_text("ascii").split()
