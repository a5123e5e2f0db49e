"""Writing files whole or not at all.

Output is written in a hidden folder beside its destination, which puts it on the same file
system, and is renamed into place only when all of it is there.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def written_together(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files move into ``folder`` if the block ends without an error.

    Otherwise ``folder`` is left as it was, and is removed again if this call made it.
    """
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, "Is a file, not a folder", str(folder))
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _scratch(folder) as scratch:
            yield scratch / "new"
            _move_in(scratch, folder)
    except BaseException:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which replaces ``path`` if the block ends without an error."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise _in_the_way(path)
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device is written to, never replaced.
        return
    path = path.resolve() if path.is_symlink() else path
    with written_together(path.parent) as staging:
        yield staging / path.name


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    # Not mkdtemp, whose files only their owner may read on Windows, even once they are moved.
    scratch = folder / f".comove-{os.urandom(6).hex()}"
    try:
        try:
            (scratch / "new").mkdir(parents=True)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from None
        yield scratch
    finally:
        # What is still in "old" could not be put back, and has no other copy.
        shutil.rmtree(scratch / "new", ignore_errors=True)
        for path in scratch / "old", scratch:
            with suppress(OSError):
                path.rmdir()


def _move_in(scratch: Path, folder: Path) -> None:
    new, old = scratch / "new", scratch / "old"
    names = sorted(os.listdir(new))
    for name in names:
        if (folder / name).is_dir():
            raise _in_the_way(folder / name)
        if (folder / name).exists():
            shutil.copymode(folder / name, new / name)
    old.mkdir()
    try:
        for name in names:
            # One rename is all or nothing by itself. Several need the old files kept for undoing.
            if len(names) > 1 and os.path.lexists(folder / name):
                os.replace(folder / name, old / name)
            os.replace(new / name, folder / name)
    except BaseException as error:
        kept = "Nothing was changed" if _undo(scratch, folder, names) else f"Old files are in {old}"
        if not isinstance(error, PermissionError):
            raise
        cause = f"Cannot be replaced; if it is open in Excel or another program, close it. {kept}"
        raise PermissionError(errno.EACCES, cause, str(folder / name)) from None
    shutil.rmtree(old, ignore_errors=True)


def _undo(scratch: Path, folder: Path, names: list[str]) -> bool:
    """Put the old files back, and say whether all of them are."""
    for name in names:
        with suppress(OSError):
            if os.path.lexists(scratch / "old" / name):
                os.replace(scratch / "old" / name, folder / name)
            elif len(names) > 1 and not (scratch / "new" / name).exists():
                (folder / name).unlink()
    return not os.listdir(scratch / "old")


def _in_the_way(path: Path) -> OSError:
    return IsADirectoryError(errno.EISDIR, "Is a folder, not a file", str(path))
