"""The `sv-weave` command. Commands import their libraries when they run, so that `--help` answers at once."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from svweave import __version__
from svweave.cli import alignment, cohort, evaluation, fusion, pipeline, plots, reads, report, simulate, verify
from svweave.cli.command import Quiet, as_command, start_logging
from svweave.core.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
steps = typer.Typer(help="Steps that the Nextflow pipeline runs.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(steps, name="pipeline")

for group, modules in (
    (app, (fusion, reads, cohort, verify, evaluation, report, simulate)),
    (steps, (pipeline, alignment, plots)),
):
    for module in modules:
        for command in module.COMMANDS:
            group.command()(as_command(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sv-weave {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    quiet: Quiet = False,
) -> None:
    """Fuse structural variant callers, merge a cohort, and choose which calls to verify."""
    start_logging(quiet)


def main() -> None:
    # Searching the libraries' objects for cycles, as they load and at exit, would take a quarter of a second.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="sv-weave")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except UnicodeEncodeError as error:
        if error.encoding == "utf-8":
            raise
        sys.exit(f"Error: {error.object}: this locale cannot spell the name. Set PYTHONUTF8=1, or rename it in ASCII.")
