"""The ``polyface`` command."""

import typer

from polyface.cli import census, check, export, face, facets, hull, model, recheck, verify

app = typer.Typer(
    help="The exact geometry of hierarchical log-linear models: facets, faces and Bayes factors.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would read the model [ab] as markup
)

# Command modules import the mathematics inside their functions, so that --help is instant.
for command in (face.face, model.model, facets.facets, verify.verify, check.check, recheck.recheck, census.census, hull.hull, export.export):
    app.command(no_args_is_help=True)(command)


def main() -> None:
    """Run the command line."""
    app(prog_name="polyface")
