"""A comparison as records, text, LaTeX and HTML."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from polyface import limits
from polyface.errors import InputError, LimitError, unknown_name
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.scores import Score
from polyface.inference.bayes.wording import alpha_text, paragraph
from polyface.notation import latex, text
from polyface.notation.inequalities import html_table

if TYPE_CHECKING:
    from polyface.inference.bayes.comparison import Comparison

_SHOWN_IN_JUPYTER = 20
_VISIBLE_ERROR = 0.005
"""Half a unit in the last decimal of the criteria."""


class Column(NamedTuple):
    """An attribute of a `Score`, its heading as text and as LaTeX, and the format of its numbers."""

    name: str
    text: str
    latex: str
    format: str = "z.2f"


_BAYESIAN = (
    Column("dimension", "n", "$n$", "d"),
    Column("face_dimension", "k", "$k$", "d"),
    Column("log_marginal_likelihood", "log ML", r"$\log \mathrm{ML}$"),
    Column("posterior_probability", "probability", "probability"),
    Column("log_limit_constant", "log c", r"$\log c$"),
)
_CRITERIA = (
    Column("deviance", "G²", "$G^2$"),
    Column("nominal_df", "df", "df", "d"),
    Column("bic", "BIC", "BIC"),
    Column("aic", "AIC", "AIC"),
    Column("df", "df*", "df*", "d"),
    Column("corrected_bic", "BIC*", "BIC*"),
    Column("corrected_aic", "AIC*", "AIC*"),
    Column("raftery_log_bayes_factor", "Raftery", "Raftery"),
    Column("spiegelhalter_smith_log_bayes_factor", "S-S", "S--S"),
)
_HEADINGS = {column.name: column.text for column in (*_BAYESIAN, *_CRITERIA)}
_ERROR_PREFIXES = {"log_marginal_likelihood": "", "log_limit_constant": "limit_"}
_BAYESIAN_KEY = "n: parameters. k: dimension of the face of the data. As α → 0, the marginal likelihood ML is c·α^k."
_CRITERIA_KEY = (
    "All against the saturated model. df is nominal, and * marks those corrected for the face; lower BIC and AIC are "
    "better.\nRaftery's and Spiegelhalter and Smith's (S-S) are log Bayes factors; higher is better."
)


class Rows:
    """Some columns of some scores. A figure that is undefined or out of reach is None, and `notes` says why."""

    def __init__(self, scores: Sequence[Score], names: Iterable[str] | None = None) -> None:
        self._scores = scores
        self._names = [names] if isinstance(names, str) else list(_HEADINGS if names is None else names)
        for name in set(self._names) - _HEADINGS.keys():
            raise unknown_name("column", name, _HEADINGS)
        self._reasons: dict[str, None] = {}
        self._values = [
            {name: self._value(score, name) for name in self._names} for score in limits.track(scores, "Criteria")
        ]

    def _value(self, score: Score, name: str) -> Any:
        try:
            return getattr(score, name)
        except InputError as error:
            self._reasons[str(error)] = None
        except LimitError as error:
            self._reasons[f"{_HEADINGS[name]} is missing. {error}"] = None
        return None

    def notes(self) -> list[str]:
        """What is missing, and which tolerances were not reached."""
        shortfalls = [
            f"The tolerance of {value.tolerance:g} was not reached in the {name.replace('_', ' ')} of {score.model}: "
            f"the error is {value.error:.2g}. Sampling stops at --limit steps=N, and rounding grows with the counts."
            for score, row in zip(self._scores, self._values, strict=True)
            for name, value in row.items()
            if isinstance(value, Estimate) and not value.tolerance_met
        ]
        fitted = (
            score for score, row in zip(self._scores, self._values, strict=True) if row.get("deviance") is not None
        )
        doubts = [
            f"G², BIC and AIC of {score.model} have a numerical error of up to {score.deviance_error:.1g}."
            for score in fitted
            if score.deviance_error > _VISIBLE_ERROR
        ]
        return [*shortfalls, *doubts, *self._reasons]

    def records(self) -> list[dict[str, Any]]:
        """Plain values, with each estimate's error beside it."""
        return [
            {"model": str(score.model), **dict(pair for item in row.items() for pair in _flattened(score, *item))}
            for score, row in zip(self._scores, self._values, strict=True)
        ]

    def written(self, columns: Sequence[Column]) -> list[list[str]]:
        """The entries of these columns, as text."""
        return [
            [_entry(score, column, row[column.name]) for column in columns]
            for score, row in zip(self._scores, self._values, strict=True)
        ]


def _flattened(score: Score, name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if name in _ERROR_PREFIXES:
        yield name, value and value.value
        yield _ERROR_PREFIXES[name] + "error", value and value.error
        yield _ERROR_PREFIXES[name] + "tolerance_met", value and value.tolerance_met
        return
    yield name, value
    if name == "posterior_probability":
        yield "posterior_probability_error", score.posterior_probability_error
    if name == "deviance":
        yield "deviance_error", None if value is None else score.deviance_error


def _entry(score: Score, column: Column, value: Any) -> str:
    if value is None:
        return "-"
    if column.name == "posterior_probability":
        return _probability(score)
    if isinstance(value, Estimate):
        return " ± ".join(filter(None, value.rounded()))
    return format(value, column.format) if abs(value) < 10**12 else f"{Decimal(value):.4g}"


def _probability(score: Score) -> str:
    value, error = score.posterior_probability, score.posterior_probability_error
    if error > 5e-5:
        return str(Estimate(value, error, tolerance=1))
    return f"{value:.0e}" if 0 < value < 1e-4 else f"{value:.4f}"


def _verdict(comparison: Comparison) -> str:
    prior = "the uniform" if comparison.best.evidence.fictive.table is None else "the given"
    setting = f"At α = {alpha_text(comparison.alpha)}, with {prior} fictive table"
    if len(comparison) == 1:
        return setting + ":"
    best, lead = comparison.best, comparison.bayes_factors[0]
    if lead.log.value <= lead.log.error + 1e-9:
        return f"{setting}, {best.model} and {lead.second.model} lead, and cannot be told apart."
    return f"{setting}, {best.model} is favoured, with posterior probability {_probability(best)}."


def as_text(comparison: Comparison) -> str:
    """The verdict, the two tables with their keys, the Bayes factors and the notes."""
    rows = Rows(comparison)
    numbers = [str(number) for number in range(1, len(comparison) + 1)]
    bayesian = [
        [number, *row, str(score.model)]
        for number, row, score in zip(numbers, rows.written(_BAYESIAN), comparison, strict=True)
    ]
    criteria = [[number, *row] for number, row in zip(numbers, rows.written(_CRITERIA), strict=True)]
    first = text.table(["", *(one.text for one in _BAYESIAN), "model"], bayesian, "r" * (len(_BAYESIAN) + 1) + "l")
    second = text.table(["", *(one.text for one in _CRITERIA)], criteria, "r" * (len(_CRITERIA) + 1))
    blocks = [_verdict(comparison), f"{first}\n{_BAYESIAN_KEY}", f"{second}\n{_CRITERIA_KEY}"]
    return "\n\n".join(filter(None, [*blocks, *map(str, comparison.bayes_factors), "\n".join(rows.notes())]))


def as_latex(comparison: Comparison) -> str:
    """The same as `as_text`."""
    rows = Rows(comparison)

    def table(columns: Sequence[Column], leading: list[list[str]], header: list[str], layout: str) -> str:
        entries = ([_in_math(entry) for entry in row] for row in rows.written(columns))
        lines = ([*start, *rest] for start, rest in zip(leading, entries, strict=True))
        body = latex.table([*header, *(column.latex for column in columns)], lines, layout + "r" * len(columns))
        return "{\\small\\setlength{\\tabcolsep}{4pt}\n" + body + "\n}"

    numbers = [[str(number)] for number in range(1, len(comparison) + 1)]
    models = [
        [*number, rf"\raggedright ${latex.breakable(score.model.latex_pieces())}$"]
        for number, score in zip(numbers, comparison, strict=True)
    ]
    blocks = [
        paragraph(_verdict(comparison)),
        table(_BAYESIAN, models, ["", "model"], r"rp{0.36\linewidth}"),
        r"$n$: parameters. $k$: dimension of the face of the data. As $\alpha \to 0$, $\mathrm{ML} \sim c\,\alpha^k$.",
        table(_CRITERIA, numbers, [""], "r"),
        paragraph(_CRITERIA_KEY.replace("\n", " ")),
        *(factor.latex() for factor in comparison.bayes_factors),
        *map(paragraph, rows.notes()),
    ]
    return "\n\n".join(blocks)


def _in_math(entry: str) -> str:
    if entry == "-":
        return "--"
    digits, _, exponent = entry.partition("e")
    return rf"${digits} \cdot 10^{{{int(exponent)}}}$" if exponent else f"${entry}$".replace("±", r"\pm")


def as_html(comparison: Comparison) -> str:
    """One table of the leading models, best first."""
    shown, columns = comparison.ranked[:_SHOWN_IN_JUPYTER], (*_BAYESIAN, *_CRITERIA)
    rows = Rows(shown)
    lines = ([str(score.model), *row] for score, row in zip(shown, rows.written(columns), strict=True))
    hidden = [f"These are the best {len(shown)} of {len(comparison):,} models."] * (len(shown) < len(comparison))
    remarks = [*hidden, _BAYESIAN_KEY, "From G² on: " + _CRITERIA_KEY, *rows.notes()]
    table = html_table(["model", *(column.text for column in columns)], lines, _verdict(comparison))
    return table + "".join(f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(line)}</p>' for line in remarks)
