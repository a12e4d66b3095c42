"""Layouts and slips that would give a wrong table without any error, unless they are looked for."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyface.errors import InputError
from polyface.exact import Rational
from polyface.tables.columns import MISSING_MARKS, Column, looks_like_count
from polyface.tables.table import RESHAPE_ADVICE, Table

_NO_NAME = re.compile(r"|Unnamed: 0|\.\.\.1")
_TOTAL = re.compile(r"(grand |sub-?)?(totale?s?|sum(me|ma)?|gesamt(summe|ergebnis)?|insgesamt|totaal):?", re.IGNORECASE)
_OTHER_TOTAL = re.compile(r"\(?all\)?|overall|both sexes|all .*|total .*|.* total", re.IGNORECASE)
_MOST_STRAY_ROWS = 3
_MOST_ROWS_LAID_OUT_WIDE = 200


def is_row_names(column: Column) -> bool:
    """Whether a first column is the row names that R or pandas wrote."""
    return bool(_NO_NAME.fullmatch(column.name)) and len(column.values) == len(column.codes)


def refuse_wide_layout(columns: Sequence[Column], variables: Collection[str]) -> None:
    """Refuse a cross-tabulation: rows told apart by their labels, then columns of counts that are no `variables`."""
    numeric = [column.could_be_counts for column in columns]
    stub = max([1, *(axis + 1 for axis, flag in enumerate(numeric) if not flag)])
    body = [column for column in columns[stub:] if column.name not in variables]
    if len(body) < 2 or len(columns[0].codes) > _MOST_ROWS_LAID_OUT_WIDE:
        return
    stubs = list(zip(*(column.codes for column in columns[:stub]), strict=True))
    labelled = not numeric[stub - 1] or all(looks_like_count(column.name) for column in body)
    only_flags = all(set(column.labels) <= {"0", "1", ""} for column in body)
    if labelled and len(set(stubs)) == len(stubs) > 1 and not only_flags:
        raise InputError(
            f"The table seems to be laid out wide, with counts under {body[0].name!r} and {body[1].name!r}. "
            f"{RESHAPE_ADVICE} If each row really is one case, use --cases (cases=True in Python)."
        )


def wide_advice(possible_counts: Sequence[Column]) -> str:
    """What to add about an unknown variable, if its levels might be the names of these columns."""
    if len(possible_counts) < 2 or len(possible_counts[0].codes) > _MOST_ROWS_LAID_OUT_WIDE:
        return ""
    first, second, *_ = possible_counts
    return f" If {first.name!r} and {second.name!r} hold counts, the table is laid out wide. {RESHAPE_ADVICE}"


def refuse_repeated_header(columns: Sequence[Column]) -> None:
    """Refuse a header that comes again, as it does when files are joined end to end."""
    if len(columns) > 1 and all(column.name in column.labels for column in columns):
        repeats = np.all([one.where([entry == one.name for entry in one.labels]) for one in columns], axis=0)
        if repeats.any():
            row = columns[0].rows[int(repeats.argmax())]
            raise InputError(f"Row {row} repeats the header; remove it. If the first row is data, add a header.")


def refuse_totals(columns: Sequence[Column], counts: NDArray[Any]) -> None:
    """Refuse a label such as Total whose rows hold as much as the plain ones together, or a multiple of that.

    The multiple comes from totals of totals. Weights need only agree to 1%, since they were rounded when saved.
    """
    marked = [(column, flags) for column in columns if any(flags := _total_flags(column))]
    if not marked:
        return
    totals = [column.where(flags) for column, flags in marked]
    plain = counts[~np.any(totals, axis=0)].sum()
    multiples = range(1, 2 ** (len(marked) - 1) + max(sum(flags) for _, flags in marked))
    slack = Fraction(0 if all(count.denominator == 1 for count in counts) else 1, 100)

    def repeats(part: Rational, whole: Rational) -> bool:
        times = round(Fraction(part, whole)) if whole else 0
        return times in multiples and abs(Fraction(part) - times * whole) <= slack * whole

    for (column, _), rows in zip(marked, totals, strict=True):
        part = counts[rows].sum()
        if repeats(part, plain) or repeats(part, counts[~rows].sum()):
            row = int((rows & (counts != 0)).argmax())
            raise InputError(
                f"Row {column.rows[row]}: {column.labels[column.codes[row]]!r} in {column.name!r} is the sum of the "
                "other rows, so every case would count twice. Remove the totals, or declare the levels with --levels."
            )


def _total_flags(column: Column) -> list[bool]:
    # Beside one other label, as in "all" or "none", a balanced design would pass for a total.
    several = len(column.labels) > 2
    return [bool(_TOTAL.fullmatch(entry) or (several and _OTHER_TOTAL.fullmatch(entry))) for entry in column.labels]


def doubtful_labels(variable: str, labels: Sequence[str]) -> Iterator[str]:
    """Notes on labels that are nearly the same, and on those that may stand for a missing value or a total."""
    alike: dict[float | str, list[str]] = {}
    for entry in labels:
        alike.setdefault(_likeness(entry), []).append(entry)
    for key, group in alike.items():
        if len(group) > 1:
            same_letters = len(set(map(str.casefold, group))) == 1
            how = "differ only in letter case" if same_letters else "look alike"
            how = "are the same number" if isinstance(key, float) else how
            yield f"The labels {' and '.join(map(repr, group))} of {variable!r} {how}; they count as distinct levels."
    for entry in labels:
        if entry in MISSING_MARKS or _TOTAL.fullmatch(entry):
            meaning = "a missing value" if entry in MISSING_MARKS else "a total"
            yield f"The label {entry!r} of {variable!r} counts as a level, not as {meaning}."
    words = [group[0] for key, group in alike.items() if isinstance(key, str)]
    if len(words) == 1 and len(alike) > 2 and words[0] not in MISSING_MARKS and not any(map(str.isdecimal, words[0])):
        yield f"Among the numbers of {variable!r} is the label {words[0]!r}; it counts as a level."


def _likeness(entry: str) -> float | str:
    if len(entry) < 16 and entry.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(entry)
    return unicodedata.normalize("NFKC", entry).casefold().removesuffix(".")


def doubtful_cases(columns: Sequence[Column], counted: NDArray[np.bool_]) -> Iterator[str]:
    """Notes on a header that looks like a case, and on cases that look like a header, a rule or a footnote."""
    if len(columns) > 1 and all(column.name in column.labels for column in columns):
        yield "Each name in the header is also a label under it. If the first row is a case, add a header."
    strays = counted.copy()
    for column in columns:
        strays &= (np.bincount(column.codes) == 1)[column.codes] | column.where([not one for one in column.labels])
    if strays.sum() <= min(_MOST_STRAY_ROWS, len(strays) // 4):
        for row in np.flatnonzero(strays).tolist():
            entries = ", ".join([repr(one) for c in columns if (one := c.labels[c.codes[row]])][:3])
            yield (
                f"Row {columns[0].rows[row]} ({entries}) shares no label with any other, and counts as a case. "
                "If it is a note, remove it; if it is the header, remove the rows above it."
            )


def rounded_counts(column: Column) -> Iterator[str]:
    """A note on a count too large for the float that it was stored as."""
    for position, value in enumerate(column.values):
        if isinstance(value, float) and value > 2**53:
            yield (
                f"The count {float(value)} in row {column.first_row(position)} is stored with only about 16 digits. "
                "To keep them all, store the counts as text."
            )
            return


def likely_counts(table: Table) -> list[str]:
    """Those of the `possible_counts` that are doubtful even as variables, for a formula whose dot takes in all.

    A column passes for a variable if it holds the codes 0, 1, ... or 1, 2, ..., unless the other columns list most
    of their own table's cells once each, as they do beside counts.
    """
    doubtful = []
    for name in table.possible_counts:
        axis, labels = table.variables.index(name), table.levels[name]
        coded = any(labels == tuple(map(str, range(first, first + len(labels)))) for first in (0, 1))
        cells_of_others = math.prod(table.shape) // len(labels)
        listed_once = cells_of_others <= 2 * table.total <= 2 * cells_of_others and (
            len(np.unique(np.delete(table.cells, axis, axis=1), axis=0)) == table.total
        )
        if not coded or listed_once:
            doubtful.append(name)
    return doubtful
