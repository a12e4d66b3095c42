"""A comparison as a report, and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from polyface import limits
from polyface.errors import argument
from polyface.inference.bayes import gammas, raftery
from polyface.inference.bayes.bayes_factors import TIE
from polyface.inference.bayes.estimates import ALPHA, TOWARDS_ZERO, alpha_is
from polyface.inference.bayes.scores import COLUMNS, Figures, printed_columns, probability
from polyface.notation import text
from polyface.notation.inline import Inline, Math
from polyface.notation.report import Paragraph, Report, Tabular

if TYPE_CHECKING:
    from polyface.inference.bayes.comparison import Comparison

BAYESIAN_COLUMNS = 5
BAYESIAN_KEY = (
    (Math("n"), ": parameters. ", Math("k"), ": dimension of the face of the data. "),
    ("As ", TOWARDS_ZERO, ", the marginal likelihood ML is ", Math("c·α^k", r"c\,\alpha^k"), "."),
)
_CRITERIA_KEY = (
    ("Lower BIC and AIC are better; * charges for ", Math("k"), " parameters, not ", Math("n"), ". "),
    "df is nominal, and df* is that of the face.",
)
_FACTORS_KEY = (
    "Raftery's and Spiegelhalter and Smith's (S-S) are large-sample log Bayes factors against the saturated model."
)


def described(comparison: Comparison, most: int, changes: bool) -> Report:
    """The verdict, the two tables with their keys, the changes of leader, the Bayes factors and the notes."""
    evidence = comparison[0].evidence
    names = printed_columns(evidence)
    rows = [Figures.of(score, names) for score in limits.track(comparison.ranked[:most], "Criteria")]

    def table(columns: Sequence[str], caption: str, label: str) -> Tabular:
        entries = [[*map(row.entry, columns), Math.of(row.score.model)] for row in rows]
        header = [*map(COLUMNS.__getitem__, columns), "model"]
        return Tabular(header, entries, "r" * len(columns) + "p", caption=caption, label=label)

    hidden = len(rows) < len(comparison.ranked) and f"These are the best {most:,} of {len(comparison.ranked):,} models."
    return Report(
        Paragraph(*evidence.design_sentences(), *_verdict(comparison)),
        table(names[:BAYESIAN_COLUMNS], "Marginal likelihoods and their limits", "tab:marginal-likelihoods"),
        Paragraph(hidden or None, BAYESIAN_KEY),
        table(names[BAYESIAN_COLUMNS:], "Criteria against the saturated model", "tab:criteria"),
        Paragraph(_CRITERIA_KEY, _FACTORS_KEY if len(names) == len(COLUMNS) else None),
        Paragraph(*_changes(comparison)) if changes else None,
        *(factor.report() for factor in comparison.bayes_factors),
        Paragraph(*_notes(comparison, rows)),
    )


def _verdict(comparison: Comparison) -> Iterator[Inline]:
    prior = "uniform" if comparison[0].evidence.fictive.table is None else "given"
    setting = "At ", alpha_is(gammas.log(comparison.alpha)), f", with the {prior} fictive table"
    scored = comparison.scored
    if unscored := len(comparison.ranked) - len(scored):
        matters = not scored or scored[0].posterior_probability_error > 0.01
        yield (
            f"The marginal likelihood of {text.counted(unscored, 'model')} is out of reach",
            ", so there is no verdict on them all." if matters else ", but no prior could make it matter.",
        )
    if len(scored) < 2:
        yield setting, ":"
        return
    best, lead = comparison.best, comparison.bayes_factors[0]
    among = " among the rest" * bool(unscored)
    if lead.log.value <= lead.log.error + TIE:
        yield (
            setting,
            ", ",
            Math.of(best.model),
            " and ",
            Math.of(lead.second.model),
            f" lead{among}, and cannot be told apart.",
        )
    else:
        share = probability(best.posterior_probability, best.posterior_probability_error)
        yield setting, ", ", Math.of(best.model), f" is favoured{among}, with posterior probability ", share, "."


def _changes(comparison: Comparison) -> list[Inline]:
    if comparison.overview is not None:
        return comparison.overview.lines(from_zero=True)
    option = argument("sensitivity()", "--alpha-range 1e-6:1e3")
    if (found := comparison._unsampled_overview) and found.changes:
        opening = f"Among the {len(found.curves.models):,} models that need no sampling:"
        return [opening, *found.lines(from_zero=True), f"To follow the other models too, use {option}."]
    advice = "The leader may change with ", ALPHA, f". To find where, which takes more sampling, use {option}."
    return [advice] * (len(comparison.scored) > 1)


def _notes(comparison: Comparison, rows: Iterable[Figures]) -> list[str]:
    notes = [
        f"Model {at + 1}, {comparison[at].model}, is model {original + 1} again, and counts once."
        for at, original in enumerate(comparison.originals)
        if at != original
    ]
    evidence = comparison[0].evidence
    notes += [note for row in rows for note in row.notes]
    notes += filter(None, [raftery.sparsity_note(evidence.table, evidence.fictive.model.cell_count)])
    return list(dict.fromkeys(notes))


def as_json(comparison: Comparison) -> dict[str, Any]:
    """Every figure of every model, in the order given."""
    evidence, position = comparison[0].evidence, comparison.scores.index
    rows = [Figures.of(score) for score in limits.track(comparison, "Criteria")]
    summary = evidence.table.summary_json()
    return summary | {
        "alpha": text.number(comparison.alpha),
        "tolerance": comparison.tolerance,
        "sampling": evidence.scheme.sampling,
        "fixed": list(evidence.fixed.variables),
        "best": position(comparison.best) if comparison.scored else None,
        "complete": len(comparison.scored) == len(comparison.ranked),
        "models": [
            row.record() | {"same_as": None if at == original else original}
            for (at, original), row in zip(enumerate(comparison.originals), rows, strict=True)
        ],
        "bayes_factors": [
            {"first": position(factor.first), "second": position(factor.second), **factor.to_json()}
            for factor in comparison.bayes_factors
        ],
        "leader_changes": comparison.overview and comparison.overview.changes_json(),
        "notes": [*summary["notes"], *_notes(comparison, rows)],
    }
