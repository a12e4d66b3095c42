"""One column of a data set, read as labels or as counts."""

import datetime
import numbers
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from polyface import limits
from polyface.errors import InputError
from polyface.exact import Rational
from polyface.tables.table import exact_count

DecimalMark = Literal[".", ","]

MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>")

_NO_COUNT = re.compile(r"\W*|[<≤]=? ?[0-9]+|none|nil|missing|suppressed|n\.a\.|x", re.IGNORECASE)
"""What else stands for an empty, unknown or suppressed cell: a dash or dot, <5, and some words."""

_ANNOTATION = re.compile(r" ?(%|[*†‡]+|\([0-9.,]+ ?%?\))$")
"""What follows a count in a printed table, as in 12 (5.3%) or 12*; and a share's percent sign."""

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_COUNT_LIKE = re.compile(r"\+?[.,]?[0-9][0-9.,'’ /]*([eE][-+]?[0-9]+)?")
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}([{group}'’ ])[0-9]{{3}}(?:\2[0-9]{{3}})*))"
        rf"(?:[{mark}](?P<decimals>[0-9]*))?(?P<rest>[eE][-+]?[0-9]+|/[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}


def label(value: Any) -> str:
    """A value as a label, without stray spaces and with accents composed. The float 1.0 is the label 1."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value)) if float(value).is_integer() else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE).split())


def is_count_name(name: str) -> bool:
    """Whether a column of this name holds the counts, unless the user says otherwise."""
    return name.casefold() in ("count", "freq", "frequency")


def looks_like_count(entry: str) -> bool:
    """Whether a label could be a non-negative number, however it is spelt."""
    return bool(_COUNT_LIKE.fullmatch(entry))


@dataclass(frozen=True)
class Column:
    """A column as its distinct values and, for each row, which of them it has. A missing value is ``""``."""

    name: str
    values: list[Any]
    codes: NDArray[np.intp]
    rows: pd.Index
    categories: tuple[str, ...] | None

    @classmethod
    def of(cls, name: object, series: "pd.Series[Any]") -> "Column":
        """The column of a Series. A Categorical declares its levels."""
        try:
            codes, distinct = pd.factorize(series)
        except TypeError:
            raise InputError(f"The column {name!r} holds lists or other values that are not labels.") from None
        values = list(distinct.to_numpy() if distinct.dtype.kind == "f" else distinct)
        if (codes < 0).any():
            codes[codes < 0] = len(values)
            values.append("")
        declared = isinstance(series.dtype, pd.CategoricalDtype)
        categories = tuple(dict.fromkeys(filter(None, map(label, series.cat.categories)))) if declared else None
        return cls(label(name), values, codes, series.index, categories)

    @cached_property
    def labels(self) -> list[str]:
        """The `label` of each distinct value."""
        return [label(value) for value in self.values]

    def where(self, flags: list[bool]) -> NDArray[np.bool_]:
        """The rows whose distinct value is flagged."""
        return np.array(flags, dtype=bool)[self.codes]

    def first_row(self, value: int) -> object:
        """The name of the first row that has a distinct value."""
        return self.rows[int((self.codes == value).argmax())]

    @cached_property
    def could_be_counts(self) -> bool:
        """Whether at least half of the entries are numbers. Neither slips nor empty cells may disguise the counts."""
        numeric = self.where([looks_like_count(_ANNOTATION.sub("", entry)) for entry in self.labels]).sum()
        empty = self.where([entry in MISSING_MARKS or bool(_NO_COUNT.fullmatch(entry)) for entry in self.labels]).sum()
        return self.categories is None and bool(0 < len(self.codes) - empty <= 2 * numeric)

    def counts(self, decimal: DecimalMark | None, *, point_is_usual: bool) -> NDArray[Any]:
        """Each row's exact count.

        Text is read with a decimal point and with a decimal comma. If both make sense and differ, as for 1,234, the
        user must choose, except that 1.234 is a decimal where the point is usual.
        """
        if decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ','; got {decimal!r}.")
        texts = [entry for entry, value in zip(self.labels, self.values, strict=True) if isinstance(value, str)]
        marks = [decimal] if decimal else [".", ","]
        fits = {mark: sum(bool(_SPELLINGS[mark].fullmatch(entry)) for entry in texts) for mark in marks}
        best = max(marks, key=fits.__getitem__)
        counts = [self._count(value, best) for value in limits.track(range(len(self.values)), "Reading counts")]
        if len(marks) == 2 and fits["."] == fits[","]:
            for entry in texts:
                if "," in entry or ("." in entry and not point_is_usual):
                    raise InputError(
                        f"The count {entry!r} in row {self.first_row(self.labels.index(entry))} could be a decimal "
                        "or have a thousands separator. Say which is the decimal mark: --decimal . or --decimal ,"
                    )
        return np.array(counts, dtype=object)[self.codes]

    def _count(self, position: int, mark: str) -> Rational:
        value, entry = self.values[position], self.labels[position].replace("−", "-")
        try:
            if not entry:
                raise InputError("The count is blank; write 0 for an empty cell.")
            if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
                return exact_count(value)
            match = _SPELLINGS[mark].fullmatch(entry)
            if not match:
                spelt = f" with the decimal mark {mark!r}" if looks_like_count(entry) else ""
                wordy = "" if self.could_be_counts else " If this column is a variable, give --count or --cases."
                raise InputError(f"The count {entry[:60]!r} is not a number{spelt}.{wordy}")
            decimals = "" if match["decimals"] is None else "." + match["decimals"]
            return exact_count(re.sub("[^-+0-9]", "", match["whole"]) + decimals + (match["rest"] or ""))
        except InputError as error:
            raise InputError(f"Row {self.first_row(position)}, column {self.name!r}: {error}") from None
