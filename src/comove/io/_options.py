"""What the user says about a file, and the errors that ask them to say it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, TypeVar

from comove.io._sessions import Clock
from comove.runtime._checks import check_choice

Given = Literal["prices", "simple", "log", "percent", "log_percent"]
Decimal: TypeAlias = Literal[".", ","]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Hints:
    """The options of ``read_prices``, checked, and two that only comove sets.

    With ``flags``, the cells are yes or no. A ``clock`` says how the bars are stamped.
    """

    field: str | None = None
    adjust_by: str | None = None
    ticker_column: str | None = None
    line_column: str | None = None
    date_column: str | None = None
    names: tuple[str, ...] | None = None
    dates: bool = True
    wide: bool = False
    dayfirst: bool | None = None
    date_format: str | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: str | None = None
    given: Given = "prices"
    flags: bool = False
    clock: Clock | None = None

    def __post_init__(self) -> None:
        check_choice(self.given, "given", Given)
        if self.decimal is not None:
            check_choice(self.decimal, "decimal", Decimal)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError:
                raise ValueError(f"encoding= names no known encoding: {self.encoding!r}") from None
        if self.wide and (self.field or self.adjust_by or self.ticker_column or self.line_column):
            raise ValueError("wide=True says that every column is a stock, so none can be named")
        if self.adjust_by is not None and self.given != "prices":
            raise ValueError("adjust_by= is for prices, and given= says that these are returns")


def column_names(names: str | Iterable[object]) -> tuple[str, ...]:
    """The names in a sequence, or in one text with commas between them."""
    return tuple(
        str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)
    )


class Unsettled(ValueError):
    """A file leaves open something that an option settles. ``trial`` is one way to settle it."""

    def __init__(self, message: str, **trial: Any) -> None:
        super().__init__(message)
        self.trial = trial


def settled(read: Callable[[Hints], Result], hints: Hints) -> Result:
    """What ``read`` gives, or one error that names every option that it still needs.

    Each open question gets a trial answer, only so that reading can go on to the next one.
    """
    try:
        return read(hints)
    except Unsettled as error:
        questions = {frozenset(error.trial): str(error)}
        trial = error.trial
    for _ in range(8):
        if not trial:
            break
        try:
            read(hints := replace(hints, **trial))
            break
        except Unsettled as error:
            questions[frozenset(error.trial)], trial = str(error), error.trial
        except ValueError:
            break  # The trial answer may be its cause.
    raise ValueError(".\nAlso, ".join(questions.values()))


def located(error: ValueError, where: str) -> ValueError:
    """The same error, with the file that it concerns in front."""
    return Unsettled(f"{where}: {error}", **getattr(error, "trial", {}))
