"""What the user says about a file, where the file does not say it itself."""

from dataclasses import dataclass

from comove.io import _names as names
from comove.io._compounding import GIVEN
from comove.runtime._checks import check_choice


@dataclass(frozen=True)
class Hints:
    """The options of ``read_prices``, checked."""

    field: str | None = None
    ticker_column: str | None = None
    date_column: str | None = None
    dates: bool = True
    wide: bool = False
    dayfirst: bool | None = None
    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    given: str = "prices"

    def __post_init__(self) -> None:
        check_choice(self.given, "given", GIVEN)
        if self.decimal is not None:
            check_choice(self.decimal, "decimal", (".", ","))
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError:
                raise ValueError(f"encoding= names no known encoding: {self.encoding!r}") from None

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the columns to read, best first, as ``names.key`` spells them."""
        if self.field is not None:
            return (names.key(self.field),)
        return names.ADJUSTED + names.CLOSES if self.given == "prices" else names.RETURNS
