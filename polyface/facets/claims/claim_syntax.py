"""Claims as text, such as ``m_ab + m_c >= m_bc + m_ac`` or ``0 <= m[Sex=Male] <= 1/2``."""

import functools
import itertools
from fractions import Fraction
from typing import Any

import lark

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact.forms import SparseForm
from polyface.facets.claims.claim import Claim, claim_of
from polyface.facets.claims.coordinate_names import labelled_terms, subscripted_terms
from polyface.models.model import Model, as_model
from polyface.models.syntax import unquoted

# Only a name or a parenthesis may follow its factor without a sign, so that "1 000" is an error and not 0.
_GRAMMAR = r"""
line: _claims? (_SEPARATOR _claims?)*
_claims: chain | row
chain: side (_relation side)+
_relation: AT_LEAST | AT_MOST | OTHER_RELATION
row: "[" ENTRY ("," ENTRY)* "]"
side: sum

sum: signed (SIGN signed)*
signed: SIGN* product
?product: _factor | product _TIMES operand -> times | product "/" operand -> over | product _named -> times
?operand: _factor | SIGN operand -> signed
_factor: number | _named
_named: coordinate | "(" sum ")"
number: NUMBER

?coordinate: SUBSCRIPTED -> subscripted | _LABELLED (pair ("," pair)*)? "]" -> labelled
pair: (WORD | QUOTED) "=" (WORD | QUOTED)

AT_LEAST.2: />=|=>|≥|⩾|\\geq?(?![a-z])/
AT_MOST.2: /<=|=<|≤|⩽|\\leq?(?![a-z])/
OTHER_RELATION: /==?|!=|<|>/
SIGN: /[-+−–]/
_TIMES: /[*·×]|\\cdot(?![a-z])/
_SEPARATOR: /;|,(?![0-9])/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
ENTRY: /[-+]?[0-9][0-9.\/]*/
SUBSCRIPTED: /m_([0-9]+(,[0-9]+)*(?!\w)|\w+|\{ *\w+( *, *\w+)* *\})/
_LABELLED: /m\s*\[/
QUOTED: /"(\\.|[^"\\])*"|`[^`]+`/
WORD: /[^\s\[\],="`#][^\[\],=]*/
%ignore /\s+|#.*|\\,/
"""

_ADVICE = "Write a linear inequality in m[a=1,b=0], m_110 or m_ab, such as 1/2 m_a - m_ab >= 0; # starts a comment."


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", start=["line", "coordinate"], propagate_positions=True)


def parse_claims(model: Model | str, source: str) -> list[Claim]:
    """Read linear inequalities from text. A chain such as ``0 <= x <= 1`` is two claims.

    Parameters
    ----------
    model
        The model of which the claims speak, or its text.
    source
        Claims in m[a=1,b=0], m_110 or m_ab, separated by line ends, semicolons or commas; ``#`` starts a comment.

    Returns
    -------
    list of Claim

    Examples
    --------
    >>> from polyface import Model
    >>> [claim.form for claim in parse_claims(Model("[ab]"), "0 <= m_ba <= m[a=1]  # two facets")]
    [(0, 0, 0, 1), (0, 1, 0, -1)]
    """
    model = as_model(model)
    reader = _Reader(model)
    lines = source.splitlines()
    claims = []
    for number, line in enumerate(limits.track(lines, "Reading claims"), 1):
        try:
            claims += reader.read(line, "line")
        except InputError as error:
            if len(lines) == 1:
                raise
            raise InputError(f"Line {number}: {error}") from None
    return claims


def parse_coordinate(model: Model, name: str) -> SparseForm[int]:
    """The affine function that one name stands for."""
    return _Reader(model).read(name, "coordinate")


class _Reader(lark.visitors.Transformer_NonRecursive[lark.Token, Any]):
    """Works out each expression as a `SparseForm`."""

    def __init__(self, model: Model) -> None:
        super().__init__(visit_tokens=False)
        self._model = model
        self._source = ""
        self._subscripted_terms = functools.cache(functools.partial(subscripted_terms, model))
        self._labelled_terms = functools.cache(functools.partial(labelled_terms, model))

    def read(self, source: str, start: str) -> Any:
        self._source = source
        if source.count("(") > limits.current().nesting:
            depths = itertools.accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in source)
            limits.require("nesting", max(depths), "The claim")
        try:
            return self.transform(_parser().parse(source, start))
        except lark.UnexpectedInput as error:
            if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
                raise self._fault("it ends too early, or has no >= or <=", _ADVICE) from None
            at = error.pos_in_stream or 0
            raise self._fault(f"unexpected {source[at : at + 12]!r} at {at + 1}", _ADVICE) from None
        except lark.exceptions.VisitError as error:
            raise error.orig_exc from None

    def _fault(self, fault: str, advice: str = "") -> InputError:
        return InputError(f"Cannot read the claim {self._source[:80]!r}: {fault}. {advice}".rstrip())

    def line(self, children: list[list[Claim]]) -> list[Claim]:
        return list(itertools.chain.from_iterable(children))

    def chain(self, children: list[Any]) -> list[Claim]:
        claims = []
        for ((left, start, _), (right, _, end)), relation in zip(
            itertools.pairwise(children[::2]), children[1::2], strict=True
        ):
            if relation.type == "OTHER_RELATION":
                raise self._fault(f"a claim about facets takes >= or <=, not {relation}")
            sign = 1 if relation.type == "AT_LEAST" else -1
            difference = SparseForm.combination([(sign, left), (-sign, right)])
            claims.append(claim_of(self._model, difference, self._source[start:end]))
        return claims

    def row(self, entries: list[lark.Token]) -> list[Claim]:
        return [Claim.from_row(self._model, exact.point(entries))]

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
        return SparseForm.of_row([exact.rational(str(children[0]))])

    def subscripted(self, children: list[lark.Token]) -> SparseForm[int]:
        return self._subscripted_terms(children[0][2:].strip("{}").replace(" ", ""))

    def labelled(self, pairs: list[tuple[str, str]]) -> SparseForm[int]:
        return self._labelled_terms(tuple(pairs))

    def pair(self, children: list[lark.Token]) -> tuple[str, ...]:
        return tuple(map(unquoted, children))


def _is_number(linear: SparseForm[int]) -> bool:
    return linear.keys() <= {0}
