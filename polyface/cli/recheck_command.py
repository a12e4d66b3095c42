"""``polyface recheck``."""

from pathlib import Path
from typing import Annotated

import typer

from polyface.cli.running import Answer, Status, command


@command(latex=True)
def recheck(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What check or face wrote with --certificate.")],
) -> Answer:
    """Prove a saved certificate again, with integer arithmetic alone."""
    from polyface.verification import certificates

    outcome = certificates.recheck(file)
    return Answer.of(outcome, status=Status.DONE if outcome.holds else Status.FALSE_CLAIM)
