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
    status = Status.DONE if report.holds else Status.FALSE_CLAIM
    return Answer.of(report, inputs.echo(model), status=status, notation=notation)
