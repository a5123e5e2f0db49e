"""Numbers as people write them: with decimal commas, grouped digits and currency signs."""

import re
from collections.abc import Callable, Iterable
from numbers import Number
from typing import Literal

import numpy as np
import pandas as pd

from comove.io._options import Unsettled
from comove.io._vendors import every

# How to read a column. In a "lenient" one, what is not a number is missing.
Reading = Literal["prices", "returns", "percent", "flags", "lenient"]

_LETTERS = [mark for mark in every("marks") if len(mark) == 1 and mark.isalpha()]
RETURN_CODES = [float(mark) for mark in every("marks") if re.fullmatch(r"-\d[\d.]*", mark)]
_PREFIXES = tuple(mark[:-1] for mark in every("marks") if mark.endswith("*"))
MISSING = frozenset(
    spelling
    for mark in ("", "#N/A N/A", *every("marks"))
    if mark not in _LETTERS and not re.match(r"-\d", mark)
    for word in [mark.removesuffix("*")]
    for spelling in (word, word.lower(), word.upper(), word.title())
)
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "x", "wahr", "vrai", "verdadero"), 1.0)
_FLAGS |= dict.fromkeys(("false", "no", "n", "f", "falsch", "faux", "falso"), 0.0)
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪฿₫]|[A-Z]{3}|GB[px]|kr\.?|zł|Kč|Ft|Rs\.?|Rp|円|元)"
_LOOKS_LIKE = re.compile(
    rf"[-+\u2212(]?{_CURRENCY}?\s?[-+]?[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?(?:{_CURRENCY}|%)?[-)]?"
)
_DECORATION = f"^([-+(]?) ?{_CURRENCY}|{_CURRENCY}$|[ '\u2019]"


def _proof(decimal: str, group: str) -> re.Pattern[str]:
    """Matches a number that makes sense only with this decimal mark."""
    point, other = re.escape(decimal), re.escape(group)
    return re.compile(
        rf"{point}(?:\d\d?|\d{{4,}})(?![\d.,])|(?:(?<![\d.,])0?|\d{{4}}|{other}\d{{3}}){point}\d"
        rf"|{other}\d{{3}}{other}\d{{3}}"
    )


_PROOFS = {".": _proof(".", ","), ",": _proof(",", ".")}


def is_missing(text: str) -> bool:
    """Whether some text is empty, or a mark for a missing value."""
    return text in MISSING or text.startswith(_PREFIXES)


def looks_like_number(text: str) -> bool:
    """Whether some text is shaped like a number or an amount of money."""
    return text.replace(".", "", 1).isdecimal() or _LOOKS_LIKE.fullmatch(text) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of these numbers prove, if any does."""
    text = "\n".join(cells)
    if "," not in text and _PROOFS["."].search(text):
        return "."
    counts = {mark: len(proof.findall(text)) for mark, proof in _PROOFS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is one of numbers, however written, rather than of words."""
    if column.dtype.kind in "fiu":
        return True
    cells = [str(cell).strip() for cell in column.dropna().unique()[:50]]
    known = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(looks_like_number, known)) >= len(known)


def to_numbers(
    cells: np.ndarray, decimal: str | None, reading: Reading, where: Callable[[int], str]
) -> np.ndarray:
    """Cells of any type as float64, or a ValueError that says ``where`` one is no number."""
    codes, distinct = pd.factorize(cells)
    # A workbook's own numbers need no parsing, even where others in their column are text.
    flags = reading == "flags"
    typed = np.array(
        [isinstance(cell, Number) and (flags or not isinstance(cell, bool)) for cell in distinct],
        bool,
    )
    numbers = np.full(len(distinct) + 1, np.nan)
    numbers[:-1][typed] = distinct[typed]
    text = pd.Index(distinct[~typed], dtype=object).astype(str)

    def place(at: int) -> str:
        return where(int((codes == np.flatnonzero(~typed)[at]).argmax()))

    numbers[:-1][~typed], wrong = (
        _parse(text, decimal, reading, place) if len(text) else (0, typed[:0])
    )
    if wrong.any() and reading != "lenient":
        cell = text[at := int(wrong.argmax())].strip()
        fault = (
            f"{cell[:60]!r} in {place(at)} is not {'TRUE, FALSE, 1 or 0' if flags else 'a number'}"
        )
        if cell.endswith("%") and not flags:
            raise Unsettled(f'{fault}; for returns, pass given="percent"', given="percent")
        raise ValueError(f"{fault}; correct or empty that cell")
    return numbers[codes]


def _parse(
    cells: pd.Index, decimal: str | None, reading: Reading, place: Callable[[int], str]
) -> tuple[np.ndarray, np.ndarray]:
    """Text as numbers, and which cells are neither numbers nor marks for a missing one."""
    if not "".join(cells.tolist()).isascii():
        cells = cells.str.normalize("NFKC").str.replace("\u2212", "-")
    cells = cells.str.strip()
    missing = cells.isin(MISSING) | cells.str.startswith(_PREFIXES)
    if reading in ("returns", "percent"):
        missing |= cells.str.lstrip(".").str.upper().isin(_LETTERS)  # SAS and Stata add the point.
    text = cells.where(~missing, "").str.replace(_DECORATION, r"\1", regex=True)
    text = text.str.replace(r"^\((.*)\)$|^(\d.*)-$", r"-\1\2", regex=True)
    if reading in ("percent", "lenient"):
        text = text.str.removesuffix("%")
    decimal = decimal or decimal_mark(text[:100_000].tolist())
    # With no proof of a decimal mark, either serves, unless some number has a mark in it.
    if not decimal and reading != "lenient":
        for at in np.flatnonzero(text.str.fullmatch(r"[-+]?\d+[.,]\d{3}"))[:1]:
            raise Unsettled(
                f"{text[at]!r} in {place(at)} can be a fraction or some thousands, and no other "
                'number settles it; give the decimal mark with decimal="." or decimal=","',
                decimal=".",
            )
    decimal, group = (",", ".") if decimal == "," else (".", ",")
    # Groups have three digits, or two in India. Anything else is some other decimal mark.
    grouped = rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}(?:[{decimal}]\d*)?"
    sound = ~text.str.contains(group, regex=False) | text.str.fullmatch(grouped)
    text = text.where(sound, "").str.replace(group, "").str.replace(decimal, ".")
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(np.float64)
    if reading == "flags":
        numbers = np.where(np.isnan(numbers), cells.str.lower().map(_FLAGS).astype(float), numbers)
    return numbers, np.isnan(numbers) & ~missing
