"""Linear expressions in the coordinates of a model or a polyhedron, and the inequalities and maps made of them."""

import functools
import itertools
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import lark

from polyface import exact
from polyface.errors import InputError
from polyface.exact import Rational
from polyface.exact.forms import SparseForm
from polyface.facets.coordinate_names import NamedColumns, labelled_terms, subscripted_terms
from polyface.facets.subjects import Subject, polyhedron_of
from polyface.models.model import Model
from polyface.models.syntax import unquoted
from polyface.notation import grammars

# Only a name or a parenthesis may follow its factor without a sign, so that "1 000" is an error and not 0.
_GRAMMAR = r"""
line: _claims? (_SEPARATOR _claims?)*
_claims: chain | row
chain: side (_relation side)+
_relation: AT_LEAST | AT_MOST | OTHER_RELATION
row: "[" ENTRY ("," ENTRY)* "]"
side: sum
substitution: rule (_SEPARATOR rule)*
rule: coordinate _ARROW sum

sum: signed (SIGN signed)*
signed: SIGN* product
?product: _factor | product _TIMES operand -> times | product "/" operand -> over | product _named -> times
?operand: _factor | SIGN operand -> signed
_factor: number | _named
_named: coordinate | "(" sum ")"
number: NUMBER

_ARROW.3: /->|→|↦/
AT_LEAST.2: />=|=>|≥|⩾|\\geq?(?![a-z])/
AT_MOST.2: /<=|=<|≤|⩽|\\leq?(?![a-z])/
OTHER_RELATION: /==?|!=|<|>/
SIGN: /[-+−–]/
_TIMES: /[*·×]|\\cdot(?![a-z])/
_SEPARATOR: /;|,(?![0-9])/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
ENTRY: /[-+]?[0-9][0-9.\/]*/
QUOTED: /"(\\.|[^"\\])*"|`[^`]+`/
%ignore /\s+|#.*|\\,/
"""

_MODEL_NAMES = r"""
?coordinate: SUBSCRIPTED -> subscripted | _LABELLED (pair ("," pair)*)? "]" -> labelled
pair: (WORD | QUOTED) "=" (WORD | QUOTED)
SUBSCRIPTED: /m_([0-9]+(,[0-9]+)*(?!\w)|\w+|\{ *\w+( *, *\w+)* *\})/
_LABELLED: /m\s*\[/
WORD: /[^\s\[\],="`#][^\[\],=]*/
"""

_PLAIN_NAMES = r"""
?coordinate: (NAME | QUOTED) -> named
NAME: /[^\W\d]\w*(\{[\w, ]+\})?(\[("(\\.|[^"\\])*"|[^\]"])*\])*/
"""

Written = tuple[Sequence[Rational], str]
"""The row ``[b, a_1, ..., a_n]`` of an inequality b + a·m >= 0, and its text."""


@functools.cache
def _parser(names: str) -> lark.Lark:
    return lark.Lark(
        _GRAMMAR + names, parser="lalr", start=["line", "coordinate", "sum", "substitution"], propagate_positions=True
    )


class ExpressionReader(grammars.Reader):
    """Reads text in a subject's coordinates, and works out each expression as a `SparseForm`."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(visit_tokens=False)
        self.columns = range(polyhedron_of(subject).ambient_dimension + 1)
        self._source = self._noun = ""
        self._named = None
        if isinstance(subject, Model):
            self._subscripted_terms = functools.cache(functools.partial(subscripted_terms, subject))
            self._labelled_terms = functools.cache(functools.partial(labelled_terms, subject))
            self._example = "m[a=1,b=0], m_110 or m_ab, such as 1/2 m_a - m_ab >= 0"
        else:
            self._named = NamedColumns(subject)
            self._example = f"the coordinates, such as 1/2 {self._named.first} <= 3"

    def inequalities(self, line: str) -> list[Written]:
        """The inequalities on one line."""
        return self._read(line, "line", "claim", f"Write a linear inequality in {self._example}; # starts a comment.")

    def terms_of(self, name: str) -> SparseForm[int]:
        """The affine function that one name stands for."""
        if self._named and name in self._named:
            return self._named.terms(name)
        return self._read(name, "coordinate", "name", "")

    def value_of(self, source: str) -> SparseForm[int]:
        """The affine function that an expression stands for."""
        if self._named and source in self._named:
            return self._named.terms(source)
        return self._read(source, "sum", "expression", "")

    def rules(self, source: str) -> list[tuple[SparseForm[int], SparseForm[int]]]:
        """Both sides of each rule in a text such as ``x -> y, y -> 1 - x``."""
        advice = "Write cycles of coordinates, such as (x y)(z w), or their images, such as x -> y, y -> 1 - x."
        return self._read(source, "substitution", "generator", advice)

    def _read(self, source: str, start: str, noun: str, advice: str) -> Any:
        self._source, self._noun = source, noun
        grammars.require_shallow(source, f"The {noun}")
        try:
            return self.transform(_parser(_PLAIN_NAMES if self._named else _MODEL_NAMES).parse(source, start))
        except lark.UnexpectedInput as error:
            fault = grammars.fault_in(source, error, ", or has no >= or <=" * (start == "line"))
            raise self._fault(fault, advice) from None

    def _fault(self, fault: str, advice: str = "") -> InputError:
        return InputError(f"Cannot read the {self._noun} {self._source[:80]!r}: {fault}. {advice}".rstrip())

    def line(self, children: list[list[Written]]) -> list[Written]:
        return list(itertools.chain.from_iterable(children))

    def chain(self, children: list[Any]) -> list[Written]:
        claims: list[Written] = []
        for ((left, start, _), (right, _, end)), relation in zip(
            itertools.pairwise(children[::2]), children[1::2], strict=True
        ):
            if relation.type == "OTHER_RELATION":
                raise self._fault(f"a claim about facets takes >= or <=, not {relation}")
            sign = 1 if relation.type == "AT_LEAST" else -1
            difference = SparseForm.combination([(sign, left), (-sign, right)])
            claims.append((difference.row(self.columns), self._source[start:end]))
        return claims

    def row(self, entries: list[lark.Token]) -> list[Written]:
        return [(exact.point(entries), "")]

    def substitution(self, rules: list[Any]) -> list[Any]:
        return rules

    def rule(self, sides: list[SparseForm[int]]) -> tuple[SparseForm[int], ...]:
        return tuple(sides)

    @lark.v_args(meta=True)
    def side(self, meta: lark.tree.Meta, children: list[SparseForm[int]]) -> tuple[SparseForm[int], int, int]:
        return children[0], meta.start_pos, meta.end_pos

    def sum(self, children: list[Any]) -> SparseForm[int]:
        signs = [1 if sign == "+" else -1 for sign in ["+", *children[1::2]]]
        return SparseForm.combination(list(zip(signs, children[::2], strict=True)))

    def signed(self, children: list[Any]) -> SparseForm[int]:
        *signs, operand = children
        return SparseForm.combination([(-1, operand)]) if (len(signs) - signs.count("+")) % 2 else operand

    def times(self, children: list[SparseForm[int]]) -> SparseForm[int]:
        factor, other = children if _is_number(children[0]) else reversed(children)
        if not _is_number(factor):
            raise self._fault("it multiplies coordinates, so it is not linear")
        return SparseForm.combination([(factor.get(0, 0), other)])

    def over(self, children: list[SparseForm[int]]) -> SparseForm[int]:
        top, bottom = children
        if not _is_number(bottom):
            raise self._fault("it divides by a coordinate, so it is not linear")
        if not bottom.get(0):
            raise self._fault("it divides by zero")
        return SparseForm.combination([(1 / Fraction(bottom[0]), top)])

    def number(self, children: list[lark.Token]) -> SparseForm[int]:
        (written,) = children
        if self._named and (name := re.search("[eE][0-9]*", written)) and name[0] in self._named:
            raise self._fault(f"{written} is one number, but {name[0]} is a coordinate", "Put a space before it.")
        return SparseForm.of_row([exact.rational(str(written))])

    def named(self, children: list[lark.Token]) -> SparseForm[int]:
        return self._named.terms(unquoted(children[0]))  # type: ignore[union-attr]

    def subscripted(self, children: list[lark.Token]) -> SparseForm[int]:
        return self._subscripted_terms(children[0][2:].strip("{}").replace(" ", ""))

    def labelled(self, pairs: list[tuple[str, str]]) -> SparseForm[int]:
        return self._labelled_terms(tuple(pairs))

    def pair(self, children: list[lark.Token]) -> tuple[str, ...]:
        return tuple(map(unquoted, children))


def _is_number(linear: SparseForm[int]) -> bool:
    return linear.keys() <= {0}
