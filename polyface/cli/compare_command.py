"""``polyface compare``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from polyface.cli import inputs
from polyface.cli.running import Answer, Status, command
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.models.model import Model
    from polyface.notation.names import Notation
    from polyface.tables.table import Table


@command(latex=True, hull=True)
def compare(
    source: inputs.TableArgument,
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Models, all on the same variables.")],
    reading: inputs.Reading,
    alpha: Annotated[str, typer.Option("--alpha", metavar="A", help="The total of the fictive table.")] = "1",
    prior: Annotated[
        str | None, typer.Option("--prior", metavar="TABLE", help="A positive fictive table; by default uniform.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option("--tolerance", metavar="E", help="The 99% half-width to aim for in each logarithm.")
    ] = 0.005,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The seed of the numerical integrals.")] = 0,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw log B against log α.")] = None,
    formula: Annotated[bool, typer.Option("--formula", help="Add I(m, α) of each decomposable model.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Check d_EDF = k_1 - k_2 for the first model against each other.")
    ] = False,
    contrasts: Annotated[
        Path | None, typer.Option("--contrasts", metavar="FILE", help="Add Raftery's factor for a contrast matrix.")
    ] = None,
    levels: inputs.LevelsOption = None,
    notation: inputs.NotationOption = "auto",
) -> Answer:
    """Say which model a table favours, by how much, and why."""
    from polyface.inference.bayes import comparison
    from polyface.inference.bayes.wording import paragraph
    from polyface.plots import factor_curves, saving

    if len(models) < 2 and (plot or check):
        raise InputError("--plot and --check compare models, so they need two or more.")
    if plot:
        saving.require_drawable(plot)
    table = inputs.read_table(source, models, levels, reading)
    fictive = None if prior is None else _read_prior(prior, table, models, levels, reading)
    notes = [*table.notes, *(f"In the prior: {note}" for note in (fictive.notes if fictive else ()))]
    extras = [_contrasts(table, contrasts, reading)] if contrasts else []
    found = comparison.compare(table, models, alpha=alpha, prior=fictive, tolerance=tolerance, seed=seed)
    parsed = [score.model for score in found]
    extras += [_formulas(parsed, notation)] if formula else []
    extras += [_checks(table, parsed)] if check else []
    if plot:
        factor_curves.plot_bayes_factors(found, plot)

    def to_json() -> dict[str, object]:
        own = found.to_json()
        return own | {"notes": notes + own["notes"]} | {key: x for one in extras for key, x in one.json().items()}

    # Models may differ in the constant variables that they name.
    echo = inputs.echo(max(parsed, key=lambda model: len(model.constants)))
    opening = "\n".join([*echo.split("\n")[1:], *notes])
    return Answer(
        json=to_json,
        text=lambda: "\n\n".join([opening, str(found), *(one.text() for one in extras)]),
        latex=lambda: "\n\n".join(
            [*map(paragraph, notes), found.latex(), *(one.latex() for one in extras if one.latex)]
        ),
        status=max((one.status for one in extras), default=Status.DONE),
    )


def _read_prior(
    source: str, table: Table, models: Sequence[str], levels: list[str] | None, reading: inputs.Reading
) -> Table:
    try:
        prior = inputs.read_table(source, models, levels, replace(reading, cases=False, sheet=None))
    except InputError as error:
        raise InputError(f"In the prior: {error}") from None
    for variable, labels in prior.levels.items():
        if variable in table.levels and (unseen := [one for one in labels if one not in table.levels[variable]]):
            raise InputError(
                f"The prior has the level {unseen[0]!r} of {variable!r}, which is in no row of the table. "
                "If the table has zero counts there, name all of that variable's levels with --levels."
            )
    return prior


def _formulas(models: Sequence[Model], notation: Notation) -> Answer:
    from polyface.inference.bayes.closed_form import normalising_constant_formula
    from polyface.inference.bayes.wording import paragraph

    formulas = [normalising_constant_formula(model) if model.is_decomposable else None for model in models]
    pairs = list(zip(models, formulas, strict=True))
    none = "is not decomposable, so I(m, α) has no closed form."
    return Answer(
        json=lambda: {"formulas": [formula and str(formula.as_expr(notation)) for formula in formulas]},
        text=lambda: "\n".join(f"{model}: {one.text(notation)}" if one else f"{model} {none}" for model, one in pairs),
        latex=lambda: "\n\n".join(
            paragraph(f"For {model}:") + "\n" + one.latex(notation) if one else paragraph(f"{model} {none}")
            for model, one in pairs
        ),
    )


def _checks(table: Table, models: Sequence[Model]) -> Answer:
    from polyface.verification.degree_checks import check_effective_degrees_of_freedom

    checks = [check_effective_degrees_of_freedom(table, models[0], other) for other in models[1:]]
    return Answer(
        json=lambda: {"checks": [check.to_json() for check in checks]},
        text=lambda: "\n".join(map(str, checks)),
        latex=lambda: "\n\n".join(check.latex() for check in checks),
        status=Status.FALSE_CLAIM if any(check.status == "failed" for check in checks) else Status.DONE,
    )


def _contrasts(table: Table, path: Path, reading: inputs.Reading) -> Answer:
    from polyface.inference.arguments import first_empty_cell
    from polyface.inference.bayes import raftery
    from polyface.inference.bayes.wording import paragraph
    from polyface.io.contrast_files import read_contrasts
    from polyface.notation import text

    matrix = read_contrasts(path, math.prod(table.shape), decimal=reading.decimal, encoding=reading.encoding)
    amended = raftery.raftery_log_bayes_factor(table, matrix)
    original = None if first_empty_cell(table) else raftery.spiegelhalter_smith_log_bayes_factor(table, matrix)
    sentence = f"For the contrasts, against the saturated model, Raftery's log Bayes factor is {amended:z.4f}"
    sentence += "." if original is None else f", and Spiegelhalter and Smith's is {original:z.4f}."
    order = ", ".join(map(text.word, table.variables))
    sentence += f" Their columns are read as the cells of {order}, with the first variable varying fastest."
    factors = {"raftery_log_bayes_factor": amended, "spiegelhalter_smith_log_bayes_factor": original}
    return Answer(json=lambda: {"contrasts": factors}, text=lambda: sentence, latex=lambda: paragraph(sentence))
