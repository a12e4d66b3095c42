"""The names of coordinates and vertices."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from polyface.notation import latex, text

Notation = Literal["auto", "paper", "labels"]
"""``paper`` writes m_110 or m_ab, ``labels`` writes m[a=1,b=1], and ``auto`` takes the paper's where it is clear."""


class Name(NamedTuple):
    """One name in both scripts. The LaTeX is for math mode."""

    text: str
    latex: str


def numbered_coordinates(dimension: int) -> tuple[Name, ...]:
    """The names of coordinates that have been given none: m_1, m_2, and so on."""
    return tuple(subscripted("m", str(axis + 1)) for axis in range(dimension))


def subscripted(letter: str, subscript: str) -> Name:
    """A name such as m_3 or m_ab, from a subscript of plain letters and digits."""
    return Name(f"{letter}_{subscript}", f"{letter}_{{{subscript}}}")


def digits(levels: Sequence[int]) -> str:
    """A cell as the paper writes it, such as 110; commas separate levels past 9."""
    return ("," if max(levels, default=0) > 9 else "").join(map(str, levels)) or "0"


def numbered(letter: str, levels: Sequence[int]) -> Name:
    """The paper's name for a cell's coordinate or vertex, such as m_110."""
    return subscripted(letter, digits(levels))


def labelled(letter: str, labels: Mapping[str, str]) -> Name:
    """A name in a table's own labels, such as m[Class=Crew,Age=Child]."""
    return Name(f"{letter}[{text.cell(labels)}]", f"{letter}_{{{latex.cell(labels)}}}")
