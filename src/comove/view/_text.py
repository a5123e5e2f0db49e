"""Names and numbers as text. A user's text is never read as markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from comove._kinds import Kind

# Plotly reads tags and entities in any text, %{...} as a field, and $...$ as LaTeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})
# It also looks text up in plain JavaScript objects, all of which have these keys already.
_INHERITED = re.compile(
    r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
)
_MOST_LEVERAGE = 5  # Weights whose sizes add up to more are money.


def literal(value: object) -> str:
    """Text that Plotly shows as it is written, in a title, a label or a hover box."""
    text = str(value).translate(_ENTITIES)
    return f"&#{ord(text[0])};{text[1:]}" if _INHERITED.fullmatch(text) else text


def literal_in_webgl(value: object) -> str:
    """The same for labels in a 3D scene, which know tags but not entities."""
    text = str(value).replace("<", "<\N{ZERO WIDTH SPACE}")
    return f"{text}\N{ZERO WIDTH SPACE}" if _INHERITED.fullmatch(text) else text


def shortened(text: str, most: int) -> str:
    """At most so many characters."""
    return text if len(text) <= most else text[: most - 1].rstrip(" ,") + "\N{HORIZONTAL ELLIPSIS}"


def joined(items: Iterable[str]) -> str:
    """As in "A, B and C", or with semicolons if the items have commas of their own."""
    *others, last = items = list(items)
    if others and any(", " in item for item in items):
        return f"{'; '.join(others)}; and {last}"
    return f"{', '.join(others)} and {last}" if others else last


def percent(value: float, digits: int = 1, sign: str = "") -> str:
    """A fraction as a percentage, and never as a negative zero."""
    return f"{value:{sign}z,.{digits}%}"


def is_relative(kind: Kind | None) -> bool:
    """Whether returns of this kind read as percentages."""
    return kind in ("log", "simple")


def return_format(kind: Kind | None) -> str:
    """How Plotly writes a return of this kind."""
    return "+.1%" if is_relative(kind) else "+,.3r"


def as_move(value: float, kind: Kind | None, digits: int = 1) -> str:
    """A return as text: a percentage, or three figures in the price's units."""
    return percent(value, digits, "+") if is_relative(kind) else f"{float(f'{value:.3g}'):+,g}"


@dataclass(frozen=True)
class Amounts:
    """Writes a book's figures in its own unit: as percentages, or as money."""

    money: bool

    @classmethod
    def of(cls, weights: Sequence[float] | np.ndarray) -> Self:
        return cls(bool(np.abs(weights).sum() > _MOST_LEVERAGE))

    def __call__(self, value: float, digits: int = 1, sign: str = "") -> str:
        if not self.money:
            return percent(value, digits, sign)
        for least, unit, suffix in (1e9, 1e9, "bn"), (1e6, 1e6, "m"), (1e4, 1e3, "k"):
            if abs(value) >= least:
                return f"{value / unit:{sign},.{1 if abs(value) >= 10 * unit else 2}f}{suffix}"
        return f"{value:{sign}z,.{0 if abs(value) >= 100 else 2}f}"
