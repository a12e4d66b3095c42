"""Rows that are no data: a header that comes again, a survey tool's extra headers, titles and footnotes."""

import re
from collections.abc import Sequence

import numpy as np

from polyface.errors import InputError
from polyface.tables import vocabulary
from polyface.tables.choices import Choices, declaring, option
from polyface.tables.columns import Column, Rows
from polyface.tables.labelling import vouched_labels
from polyface.tables.vocabulary import looks_like_count

_FEWEST_ROWS = 5
_CHANCE_AT_AN_END = 0.05
_CHANCE_WITHIN = 0.001


def require_header(columns: Sequence[Column], choices: Choices) -> None:
    """Refuse a header that comes again, as when files are joined, and a first row that is as much data as the rest."""
    # pandas tells equal names apart as n and n.1.
    names = [one.name if one.name in one.labels else re.sub(r"\.[0-9]+$", "", one.name) for one in columns]
    again = [column.having([name]) for column, name in zip(columns, names, strict=True) if name in column.labels]
    if not again:
        return
    headless = option("names", ["a", "b", "..."]) if choices.from_file else "pandas' header=None and names="
    repeats = np.all(again, axis=0)
    if len(again) == len(columns) > 1 and all((rows == repeats).all() for rows in again):
        rows = columns[0].rows[repeats][:20]
        raise InputError(
            f"Row {rows[0]} repeats the header; {choices.removing(rows)}. "
            f"If there is no header, name the columns with {headless}."
        )
    known = choices.selection.spelt is None and choices.selection.is_among([column.name for column in columns])
    if known or choices.levels.keys() & names or any(map(vocabulary.COUNT_NAME.fullmatch, names)):
        return
    like_data = [
        name in column.labels or (column.is_numeric and looks_like_count(name)) or column.names_rows
        for column, name in zip(columns, names, strict=True)
    ]
    if 3 * len(again) >= len(columns) and 4 * sum(like_data) >= 3 * len(columns):
        raise InputError(
            f"The header ({_listed(names)}) looks like a row of data: its names come again as labels under it. "
            f"If there is no header, name the columns with {headless}. If it is one, name the variables in the model."
        )


def refuse_stray_rows(columns: Sequence[Column], kept: Sequence[Column], choices: Choices) -> None:
    """Refuse rows that share no label with any other, unless they could well be rare cases."""
    lone = [_lone_rows(column, choices) for column in columns]
    candidates = np.all(lone, axis=0)
    positions = np.flatnonzero(candidates).tolist()
    size, number = len(candidates), len(positions)
    if not positions:
        return
    # How many such rows independent columns would make, given how many of the other rows have a rare label.
    chance = size * np.prod([(rows.sum() - number + 0.5) / size for rows in lone])
    few = size >= _FEWEST_ROWS and 2 * number < size

    def is_stray(position: int) -> bool:
        entries = [column.label_at(position) for column in columns]
        if any(map(vocabulary.REMARK.fullmatch, entries)):
            return True
        if not few or all(looks_like_count(entry) for entry in entries if entry):
            return False
        if number <= position < size - number:
            return bool(chance <= _CHANCE_WITHIN)
        return bool(chance <= _CHANCE_AT_AN_END) or any(_stands_out(one, position, candidates) for one in kept)

    if found := list(filter(is_stray, positions))[:20]:
        rows = columns[0].rows[found]
        entries = [column.label_at(found[0]) for column in columns]
        title = ""
        if found[0] == 0 and choices.from_file:
            title = f" If it is the header, {choices.removing([rows[0] - 1]).replace(' it ', ' the title above it ')}."
        raise InputError(
            f"Row {rows[0]} ({_listed(entries)}) shares no label with any other"
            + (f", nor {'does row' if len(rows) == 2 else 'do rows'} {', '.join(map(str, rows[1:]))}" * (len(rows) > 1))
            + f". If this is no data but a note or a heading, {choices.removing(rows)}.{title} "
            f"If it is data, declare its labels, as in {declaring(kept[0].name, kept[0].levels)}."
        )


def _lone_rows(column: Column, choices: Choices) -> Rows:
    """The rows whose label is empty, or is in no other row and was not declared."""
    vouched = vouched_labels(column, choices)
    pairs = zip(column.labels, column.tally.tolist(), strict=True)
    return column.having(entry for entry, times in pairs if not entry or (times == 1 and entry not in vouched))


def _stands_out(column: Column, position: int, candidates: Rows) -> bool:
    """Whether a row has a word among numbers, or a sentence among words."""
    entry, usual = column.label_at(position), column.only(~candidates).labels
    if all(map(looks_like_count, usual)):
        return not any(map(str.isdecimal, entry[:2]))
    return len(entry) > 2 * max(map(len, usual)) + 8


def _listed(entries: Sequence[str]) -> str:
    filled = [repr(entry[:40]) for entry in entries if entry]
    return ", ".join(filled[:4]) + ", ..." * (len(filled) > 4)
