"""Ending other threads' work when the call that they work for has ended."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Self, TypeVar

Result = TypeVar("Result")


class Cancelled(BaseException):
    """The call that this thread was working for has ended."""


class CancelScope:
    """Ends the work given to other threads, at its next :func:`checkpoint`, when the block ends.

    Python raises KeyboardInterrupt in the main thread alone, so the others have to be told.
    """

    def __init__(self) -> None:
        self._outer = _scope.get()
        self._cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled = True

    def run(self, call: Callable[..., Result], *arguments: object) -> Result:
        """``call(*arguments)`` within this scope, on whichever thread."""
        token = _scope.set(self)
        try:
            return call(*arguments)
        finally:
            _scope.reset(token)


_scope: ContextVar[CancelScope | None] = ContextVar("comove", default=None)


def checkpoint() -> None:
    """Raise ``Cancelled`` if nobody waits for this thread's work any more."""
    scope = _scope.get()
    while scope is not None:
        if scope._cancelled:
            raise Cancelled
        scope = scope._outer
