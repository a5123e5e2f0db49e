"""A progress bar that appears only for long jobs, on a terminal or in a notebook."""

import sys
import time
from typing import Any, Self

from comove.runtime._cancel import checkpoint


class Progress:
    """Counts steps, and shows a bar once the job has lasted ``delay`` seconds.

    ``show`` forces the bar on or off. Short jobs never import tqdm.
    """

    def __init__(
        self, label: str, total: int | None = None, show: bool | None = None, delay: float = 1.0
    ) -> None:
        self._label, self._total, self._show = label, total, show
        self._due = time.monotonic() + (0 if show else delay)
        self._done = 0
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: int = 1, note: str = "", *values: object) -> None:
        """Count ``steps`` more as done. ``note.format(*values)`` says where the job stands."""
        checkpoint()
        self._done += steps
        if self._bar is None and time.monotonic() < self._due:
            return
        note = note.format(*values) if values else note
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(steps)
        elif self._watched():
            from tqdm.auto import tqdm

            self._bar = tqdm(
                desc=self._label, total=self._total, initial=self._done, postfix=note, leave=False
            )

    def _watched(self) -> bool:
        if self._show is None:
            self._show = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        return self._show
