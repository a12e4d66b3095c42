"""``polyface verify``."""

from polyface.cli import inputs
from polyface.cli.running import Answer, Status, command


@command(latex=True, hull=True)
def verify(
    source: inputs.ModelArgument, levels: inputs.LevelsOption = None, notation: inputs.NotationOption = "auto"
) -> Answer:
    """Check the paper's theorems on a model, with witnesses."""
    from polyface.verification import theorems

    model = inputs.read_model(source, levels)
    report = theorems.verify(model)
    others = report.other_facets
    return Answer(
        json=lambda: {
            "holds": report.holds,
            "decomposable": model.is_decomposable,
            "margin_facet_count": report.margin_facet_count,
            "other_facet_count": None if others is None else len(others),
            "checks": [check.to_json() for check in report.checks],
            "coordinates": model.coordinates.labels(),
            "other_facets": None if others is None else others.rows.tolist(),
        },
        text=lambda: f"{inputs.echo(model)}\n\n{report.text(notation)}",
        latex=lambda: report.latex(notation),
        status=Status.DONE if report.holds else Status.FALSE_CLAIM,
    )
