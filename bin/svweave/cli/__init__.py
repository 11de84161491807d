"""The `sv-weave` command. Commands import their libraries when they run, so that `--help` answers at once."""

import gc
import sys
from typing import Annotated

import typer

from svweave import __version__
from svweave.cli import cohort, fusion, models, pipeline, report, verification
from svweave.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for module in (fusion, cohort, verification, models, report):
    for command in module.COMMANDS:
        app.command()(command)
app.add_typer(pipeline.app, name="pipeline")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sv-weave {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Fuse structural variant callers, merge a cohort, and choose which calls to verify."""


def main() -> None:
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
    finally:
        gc.freeze()  # Spares the interpreter a search of every library's objects on its way out.
