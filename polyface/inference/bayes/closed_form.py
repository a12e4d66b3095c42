"""The closed form (5.5) of I(m, α) for a decomposable model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from polyface import limits
from polyface.errors import InputError
from polyface.exact.forms import ONE, SparseForm
from polyface.models.model import Model, require_model
from polyface.notation import latex
from polyface.notation.names import Name, Notation
from polyface.symbolic.factors import model_factors
from polyface.symbolic.formulas import Script, as_sympy

_HEAD = Name("I(m, α) =", r"I(m, \alpha) =")
_OPENING = Name("Γ(α", r"\Gamma(\alpha\,")


def normalising_constant_formula(model: Model) -> ConstantFormula:
    """I(m, α) of a decomposable model, as a product of gamma functions of its margin cells.

    Examples
    --------
    >>> formula = normalising_constant_formula(Model("[a][b]"))
    >>> print(formula)
    I(m, α) = Γ(α(1 - m_a)) Γ(αm_a) Γ(α(1 - m_b)) Γ(αm_b) Γ(α)^-2
    >>> formula.as_expr().subs({"m_a": 0.5, "m_b": 0.5, "alpha": 2})
    1

    References
    ----------
    Letac and Massam (2012), Annals of Statistics 40, 861-890, Theorem 5.2.
    """
    require_model(model)
    if not model.is_decomposable:
        raise InputError(f"{model} is not decomposable, so I(m, α) has no closed form; it is integrated numerically.")
    if not model.coordinates.is_integral:
        raise InputError("With these structural zeros, the cells' forms have fractions, so (5.5) does not hold.")
    return ConstantFormula(model)


@dataclass(frozen=True)
class ConstantFormula:
    """The formula (5.5)."""

    model: Model

    def _powers(self) -> list[tuple[SparseForm[int], int]]:
        """Each form g with the exponent of Γ(α g). The empty separator's form is 1, so it joins the paper's Γ(α)."""
        powers: dict[SparseForm[int], int] = {}
        for factor in limits.track(model_factors(self.model), "Writing margins"):
            for form in factor.forms():
                powers[form] = powers.get(form, 0) - factor.power
        powers[ONE] = powers.pop(ONE, 0) - 1
        return [(form, power) for form, power in powers.items() if power]

    def as_expr(self, notation: Notation = "auto") -> Any:
        """The sympy expression, in the symbol ``alpha`` and one for each coordinate."""
        import sympy

        alpha = sympy.Symbol("alpha")
        symbols = [sympy.Symbol(name.text) for name in self.model.coordinates.names(notation)]
        powers = limits.track(self._powers(), "Writing factors")
        return sympy.Mul(*(sympy.gamma(alpha * as_sympy([(form, 1)], symbols)) ** power for form, power in powers))

    def _written(self, notation: Notation, *, in_latex: bool) -> str:
        script = Script(self.model.coordinates.names(notation), in_latex=in_latex)
        pieces = []
        for form, power in limits.track(self._powers(), "Writing factors"):
            terms = [""] if form == ONE else script.total(form)
            left, right = ("(", "))") if len(form) > 1 else ("", ")")
            terms[0] = script.spelt(_OPENING) + left + terms[0]
            terms[-1] += right + ("" if power == 1 else f"^{{{power}}}" if in_latex else f"^{power}")
            short = sum(map(latex.width, terms[: latex.LINE_WIDTH])) < latex.LINE_WIDTH - 8
            pieces += [" ".join(terms)] if short else terms
        return script.lines([[script.spelt(_HEAD), *(pieces or ["1"])]])

    def text(self, notation: Notation = "auto") -> str:
        """The formula on one line."""
        return self._written(notation, in_latex=False)

    def latex(self, notation: Notation = "auto") -> str:
        """The formula, broken across lines."""
        return self._written(notation, in_latex=True)

    def __str__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        return self.latex()
