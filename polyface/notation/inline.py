"""What a line of prose or an entry of a table holds, and how each format writes it."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from polyface.notation import latex, text
from polyface.notation.names import Name


class Math:
    r"""A formula, as plain text and as LaTeX for math mode. Either may be a function, called only if it is needed.

    The LaTeX is a string, or pieces between which a line may break. It is not escaped, so users' text goes into it
    through `latex.label`. Without it, the text serves for both, which suits ``Math("n = -3")``.

    >>> as_latex(("so ", Math.form([1, -2], [Name("x", "x")], ">=")))
    'so $1\\allowbreak - 2\\,x \\geq 0$'
    """

    __slots__ = ("_latex", "_text")

    def __init__(
        self, text: str | Callable[[], str], latex: str | Iterable[str] | Callable[[], str | Iterable[str]] = ""
    ) -> None:
        self._text = text
        self._latex = latex or text

    def text(self) -> str:
        """The formula as plain text."""
        return text.printable(self._text() if callable(self._text) else self._text)

    def pieces(self) -> list[str]:
        """The formula as pieces of LaTeX."""
        written = self._latex() if callable(self._latex) else self._latex
        return [written] if isinstance(written, str) else list(written)

    @classmethod
    def form(cls, row: Sequence[int], names: Sequence[Name], relation: str = "") -> Math:
        """The affine form of a row; with the relation ``>=``, ``>`` or ``=``, its comparison with 0."""

        def terms(script: int) -> list[tuple[int, str]]:
            return [(row[0], ""), *((size, name[script]) for size, name in zip(row[1:], names, strict=True) if size)]

        def pieces() -> list[str]:
            *others, last = latex.sum_of(terms(1))
            return [*others, last + ending.replace(">=", r"\geq")]

        ending = relation and f" {relation} 0"
        return cls(lambda: " ".join(text.signed_terms(terms(0))) + ending, pieces)

    @classmethod
    def vector(cls, values: Sequence[int | Fraction]) -> Math:
        """A vector or a point."""
        return cls(lambda: text.vector(values), lambda: latex.vector(values))

    @classmethod
    def cell(cls, labels: Mapping[str, str]) -> Math:
        """A cell of a table or of a margin, such as Class=Crew,Age=Child."""
        return cls(lambda: text.cell(labels), lambda: latex.cell(labels))

    @classmethod
    def decimal(cls, value: float, format: str = ".4g") -> Math:
        r"""A floating-point number in one of Python's formats.

        >>> as_latex(Math.decimal(-1.5e-7))
        '$-1.5\\times 10^{-7}$'
        """
        written = f"{value:{format}}"
        return cls(written, lambda: latex.decimal(written))


Inline: TypeAlias = "str | int | Fraction | Math | Name | tuple[Inline, ...] | list[Inline]"


def joined(separator: str, items: Iterable[Inline]) -> Inline:
    """The items with a separator between them, as `str.join` would put it."""
    return [part for item in items for part in (separator, item)][1:]


def as_text(inline: Inline) -> str:
    """Write as plain text, with any control character spelt out."""
    if isinstance(inline, str):
        return text.printable(inline)
    if isinstance(inline, Math):
        return inline.text()
    if isinstance(inline, Name):
        return inline.text
    if isinstance(inline, tuple | list):
        return "".join(map(as_text, inline))
    return text.number(inline)


def as_latex(inline: Inline) -> str:
    """Write as LaTeX for text mode."""
    if isinstance(inline, str):
        return latex.prose(inline)
    if isinstance(inline, tuple | list) and not isinstance(inline, Name):
        return "".join(map(as_latex, inline))
    return f"${latex.breakable(_pieces(inline)) or '{}'}$"


def as_html(inline: Inline) -> str:
    """Write as HTML. MathJax sets the formulas, and is kept from reading the dollars and backslashes of a label."""
    if isinstance(inline, str | int | Fraction):
        plain = html.escape(as_text(inline))
        return f'<span class="tex2jax_ignore mathjax_ignore">{plain}</span>' if {"$", "\\"} & set(plain) else plain
    if isinstance(inline, tuple | list) and not isinstance(inline, Name):
        return "".join(map(as_html, inline))
    # MathJax breaks no lines, so each is a formula of its own.
    return " ".join(
        rf"\({'{}' * bool(at)}{html.escape(line)}\)" for at, line in enumerate(latex.wrapped(_pieces(inline)))
    )


def _pieces(formula: Math | Name | int | Fraction) -> list[str]:
    if isinstance(formula, Math):
        return formula.pieces()
    return [formula.latex] if isinstance(formula, Name) else latex.number(formula, stacked=False)
