"""What the reports on Bayes factors have in common: α, and sentences about models."""

from decimal import Context
from fractions import Fraction

from polyface.notation import latex


def alpha_text(alpha: Fraction) -> str:
    """α to six digits, even beyond the range of a float."""
    return f"{float(alpha):g}" if alpha > 1e-300 else f"{Context(prec=6).divide(alpha.numerator, alpha.denominator):g}"


def paragraph(sentence: str) -> str:
    """Plain text as LaTeX, in which a model may break between its brackets."""
    for letter, symbol in (("α → 0", r"$\alpha \to 0$"), ("α", r"$\alpha$"), ("][", r"]\allowbreak[")):
        if letter in sentence:
            return symbol.join(map(paragraph, sentence.split(letter)))
    return latex.prose(sentence)
