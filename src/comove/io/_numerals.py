"""Numbers as people write them: with decimal commas, grouped digits and currency signs."""

import re
from collections.abc import Iterable
from numbers import Number

import numpy as np
import pandas as pd

_MARKS = (
    *("", "-", "--", "---", ".", "..", "?", "\u2013", "\u2014", "NA", "N/A", "N.A.", "NaN", "ND"),
    *("null", "None", "<NA>", "#N/A", "#N/A N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"),
)
MISSING = frozenset(
    spelling for mark in _MARKS for spelling in (mark, mark.lower(), mark.upper(), mark.title())
)
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪฿₫]|[A-Z]{3}|GB[px]|kr\.?|zł|Kč|Ft|Rs\.?|Rp|円|元)"
_LOOKS_LIKE = re.compile(
    rf"[-+\u2212(]?{_CURRENCY}?\s?[-+]?[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?(?:{_CURRENCY}|%)?\)?"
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
    known = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(looks_like_number, known)) >= len(known)


def to_numbers(
    table: pd.DataFrame, columns: list[int], names: list[str], decimal: str | None, percent: bool
) -> np.ndarray:
    """Some columns as a new float64 array, or a ValueError that names a cell that is no number.

    The table, whose columns are labelled by position, loses its text.
    """
    # pandas keeps each column of a file apart, and takes far longer to select or drop one than
    # to convert them all, so the others are overwritten instead.
    others = {
        at: table[at] for at, dtype in enumerate(table.dtypes.tolist()) if dtype.kind not in "fiu"
    }
    for at in others:
        table[at] = np.nan
    values = table.to_numpy(np.float64, copy=True)
    run = columns == list(range(columns[0], columns[-1] + 1))
    values = values[:, columns[0] : columns[-1] + 1] if run else values[:, columns]
    written = [position for position, at in enumerate(columns) if at in others]
    if not written:
        return values
    text = [others[columns[position]].to_numpy(object) for position in written]
    codes, cells = pd.factorize(np.concatenate(text))
    # A workbook's own numbers need no parsing, even where others in their column are text.
    typed = np.array(
        [isinstance(cell, Number) and not isinstance(cell, bool) for cell in cells], bool
    )
    numbers = np.full(len(cells) + 1, np.nan)
    numbers[:-1][typed] = cells[typed]
    numbers[:-1][~typed], wrong = _parse(pd.Index(cells[~typed]).astype(str), decimal, percent)
    if wrong.any():
        code = np.flatnonzero(~typed)[wrong.argmax()]
        name = names[columns[written[(codes == code).argmax() // len(table)]]]
        cell = str(cells[code]).strip()
        advice = (
            'for returns, pass given="percent"' if "%" in cell else "correct or empty that cell"
        )
        raise ValueError(f"{cell[:60]!r} in column {name!r} is not a number; {advice}")
    values[:, written] = numbers[codes].reshape((len(table), -1), order="F")
    return values


def _parse(cells: pd.Index, decimal: str | None, percent: bool) -> tuple[np.ndarray, np.ndarray]:
    """Text as numbers, and which cells are neither numbers nor marks for a missing one."""
    if not "".join(cells.tolist()).isascii():
        cells = cells.str.normalize("NFKC").str.replace("\u2212", "-")
    cells = cells.str.strip()
    missing = cells.isin(MISSING)
    text = cells.where(~missing, "").str.replace(_DECORATION, r"\1", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    if percent:
        text = text.str.removesuffix("%")
    decimal = decimal or decimal_mark(text[:100_000].tolist()) or _refuse_ambiguous(text)
    group = "," if decimal == "." else "."
    # Groups have three digits, or two in India. Anything else is some other decimal mark.
    grouped = rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}(?:[{decimal}]\d*)?"
    sound = ~text.str.contains(group, regex=False) | text.str.fullmatch(grouped)
    text = text.where(sound, "").str.replace(group, "").str.replace(decimal, ".")
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(np.float64)
    return numbers, np.isnan(numbers) & ~missing


def _refuse_ambiguous(text: pd.Index) -> str:
    """With no proof of a decimal mark, either serves, unless some number has a mark in it."""
    marked = text[text.str.fullmatch(r"[-+]?\d+[.,]\d{3}")]
    if len(marked):
        raise ValueError(
            f"{marked[0]!r} can be a fraction or some thousands, and no other number settles it; "
            'give the decimal mark with decimal="." or decimal=","'
        )
    return "."
