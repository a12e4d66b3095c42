"""Counts as people write them, read exactly."""

from __future__ import annotations

import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact import Rational
from polyface.tables.choices import Choices, option
from polyface.tables.vocabulary import looks_like_count

if TYPE_CHECKING:
    from polyface.tables.columns import Column

_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}([{group}'’ ])[0-9]{{3}}(?:\2[0-9]{{3}})*))"
        rf"(?:[{mark}](?P<decimals>[0-9]*))?(?P<rest>[eE][-+]?[0-9]+|/[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = re.compile(r"([0-9]{1,15})(?:\.([0-9]{1,30}))?")
_THOUSANDS_AS_FLOAT = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{1,3}")


def exact_count(value: Any) -> Rational:
    """A count as an exact number. A float weight is taken as the decimal that it prints as."""
    count = exact.rational(str(value) if isinstance(value, float | np.floating) else value)
    if count < 0:
        raise InputError(f"The count {value} is negative.")
    return count


def read_counts(column: Column, choices: Choices) -> NDArray[Any]:
    """Each row's exact count."""
    mark = choices.decimal or _decimal_mark(column)
    counts = []
    for entry, value in limits.track(list(zip(column.labels, column.values, strict=True)), "Reading counts"):
        try:
            counts.append(_count(entry.replace("−", "-"), value, mark))
        except InputError as error:
            row = column.first_row(entry)
            advice = (
                f"If the row is no part of the table, {choices.removing([row])}."
                if column.is_numeric or not any(column.labels)
                else f"If the column is a variable, name the counts with {option('count', 'NAME')}, "
                f"or give {option('cases')} if each row is one case."
            )
            raise InputError(f"Row {row}, column {column.name!r}: {error} {advice}") from None
    return np.array(counts, dtype=object)[column.codes]


def _count(entry: str, value: Any, mark: str) -> Rational:
    if not entry:
        raise InputError("The count is blank; write 0 for an empty cell.")
    if mark == "." and (plain := _PLAIN.fullmatch(entry)):  # the usual case, kept quick
        whole, decimals = plain[1], (plain[2] or "").rstrip("0")
        return Fraction(int(whole + decimals), 10 ** len(decimals)) if decimals else int(whole)
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        return exact_count(value)
    match = _SPELLINGS[mark].fullmatch(entry)
    if not match or not any(map(str.isdecimal, entry)):
        spelt = f" with the decimal mark {mark!r}" if looks_like_count(entry) else ""
        raise InputError(f"The count {entry[:60]!r} is not a number{spelt}.")
    decimals = "" if match["decimals"] is None else "." + match["decimals"]
    return exact_count(re.sub("[^-+0-9]", "", match["whole"]) + decimals + (match["rest"] or ""))


def _decimal_mark(column: Column) -> str:
    """The mark with which more of the counts make sense. If both do and they differ, as for 1,234, the user chooses."""
    _refuse_thousands_read_as_decimals(column)
    texts = [entry for entry, value in zip(column.labels, column.values, strict=True) if isinstance(value, str)]
    fits = {mark: sum(bool(spelling.fullmatch(entry)) for entry in texts) for mark, spelling in _SPELLINGS.items()}
    if fits["."] == fits[","]:
        for entry in filter(looks_like_count, texts):
            fits_both = all(spelling.fullmatch(entry) for spelling in _SPELLINGS.values())
            if fits_both and ("," in entry or "." in entry):
                raise InputError(
                    f"The count {entry!r} in row {column.first_row(entry)} could be a decimal or have a thousands "
                    f"separator. Say which is the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}"
                )
    return max(fits, key=fits.__getitem__)


def _refuse_thousands_read_as_decimals(column: Column) -> None:
    """pandas or a spreadsheet may have taken 1.217 for a decimal already. Whole counts outnumber or exceed it."""
    broken = [one for one, value in zip(column.labels, column.values, strict=True) if _is_broken_float(value)]
    whole = [int(entry) for entry in column.labels if entry.isdecimal() and len(entry) < 5]
    if not (broken and whole and all(map(_THOUSANDS_AS_FLOAT.fullmatch, broken))):
        return
    entry = max(broken, key=lambda one: len(one.partition(".")[2]))
    among_whole = sum(map(bool, whole)) >= len(broken) or max(map(float, broken)) <= max(whole)
    if len(entry.partition(".")[2]) == 3 and among_whole and max(whole) < 1000:
        raise InputError(
            f"The count {entry} in row {column.first_row(entry)} has three decimals, among whole counts. If its "
            f"point separates thousands, mend the numbers at their source; otherwise give {option('decimal', '.')}"
        )


def _is_broken_float(value: Any) -> bool:
    return isinstance(value, float | np.floating) and not float(value).is_integer()


def rounded_counts(column: Column) -> list[str]:
    """A note on a count so large that the float in which it came holds only its first digits."""
    return [
        f"The count {float(value)} in row {column.first_row(entry)} is stored with only about 16 digits. "
        "To keep them all, store the counts as text."
        for entry, value in zip(column.labels, column.values, strict=True)
        if isinstance(value, float) and value > 2**53
    ][:1]
