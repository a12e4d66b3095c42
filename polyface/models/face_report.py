"""A face in words and in LaTeX, with the table's own labels."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from polyface.notation import latex, text

if TYPE_CHECKING:
    from polyface.models.data_face import DataFace

_PATTERNS_SHOWN = 12
_READABLE = 10**24


class _Paragraph(NamedTuple):
    """A sentence, the patterns of cells that follow it, and whether there are more than those."""

    sentence: str
    patterns: tuple[dict[str, str], ...] = ()
    more: bool = False


def amount(count: int, noun: str = "") -> str:
    """A count with its noun, rounded if nobody would read all its digits.

    >>> amount(1, "cell"), amount(2**50), amount(2**500, "cell")
    ('1 cell', '1,125,899,906,842,624', 'about 3.27e+150 cells')
    """
    digits = text.grouped(count) if count < _READABLE else f"about {Decimal(count):.2e}"
    return f"{digits} {noun}{'' if count == 1 else 's'}" if noun else digits


def as_text(face: DataFace) -> str:
    """What the face is, and which zeros put the data there."""
    lines = []
    for sentence, patterns, more in _paragraphs(face):
        lines += textwrap.wrap(sentence, 100, break_long_words=False)
        lines += [f"  {text.cell(pattern)}" for pattern in patterns] + ["  and more"] * more
    return "\n".join(lines)


def as_latex(face: DataFace) -> str:
    """The same as paragraphs, with each pattern displayed as an equation."""
    blocks = []
    for sentence, patterns, more in _paragraphs(face):
        equations = [_equation(pattern) for pattern in patterns] + [[r"\text{and more}"]] * more
        blocks.append(f"{latex.prose(sentence)}\n{latex.display(equations)}".strip())
    return "\n\n".join(blocks)


def _equation(pattern: dict[str, str]) -> list[str]:
    *pieces, last = (latex.cell({variable: label}) for variable, label in pattern.items())
    pieces = [rf"{piece},\," for piece in pieces] + [f"{last}) = 0"]
    return [f"p({pieces[0]}", *pieces[1:]]


def _paragraphs(face: DataFace) -> Iterator[_Paragraph]:
    cells = amount(face.cell_count, "cell")
    if structural := face.model.without_zeros().cell_count - face.cell_count:
        yield _Paragraph(f"Structural zeros take out {amount(structural, 'cell')}, and leave {cells}.")
    yield _Paragraph(_verdict(face))
    if face.mle_exists:
        return
    outside_margins = face.cells_outside_empty_margins
    if lost := face.cell_count - outside_margins:
        patterns, more = _first(face.empty_margins())
        subject = "An empty margin forces" if len(patterns) == 1 else "Empty margins force"
        yield _Paragraph(f"{subject} {amount(lost, 'cell')} to 0:", patterns, more)
    if others := outside_margins - face.facial_set.size:
        opening = "Beyond those," if lost else f"No {'other ' if structural else ''}margin is empty, yet"
        where = amount(others, "more cell" if lost else "cell")
        yield _Paragraph(f"{opening} every table with these margins is 0 in {where}:", *_first(face.other_zeros()))
    yield _Paragraph(
        f"The facial set has {amount(face.facial_set.size)} of {'the ' * (face.cell_count < _READABLE)}{cells}."
    )


def _verdict(face: DataFace) -> str:
    if face.mle_exists:
        place = f"inside the polytope, which has dimension {face.dimension:,}"
    else:
        place = f"on a face of dimension {face.dimension:,}, in a polytope of dimension {face.polytope_dimension:,}"
    if face.table is None:
        return f"The point lies {place}."
    return f"The MLE {'exists' if face.mle_exists else 'does not exist'}: the data lie {place}."


def _first(patterns: Iterator[dict[str, str]]) -> tuple[tuple[dict[str, str], ...], bool]:
    shown = tuple(itertools.islice(patterns, _PATTERNS_SHOWN + 1))
    return shown[:_PATTERNS_SHOWN], len(shown) > _PATTERNS_SHOWN
