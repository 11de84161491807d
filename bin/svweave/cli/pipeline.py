"""Commands that the pipeline runs around the callers."""

import typer

app = typer.Typer(help="Steps that the Nextflow pipeline runs.", no_args_is_help=True, rich_markup_mode=None)

COMMANDS = ()
