"""What every command gets: the guard on its outputs, its thread limit, logging and --quiet."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from svweave.core.workers import limit_threads

Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")]

logger = logging.getLogger("svweave")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("Warning: " if record.levelno == logging.WARNING else "") + record.getMessage()


def start_logging(quiet: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger.handlers = [handler]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    @wraps(function)
    def command(quiet: bool = False, **arguments: Any) -> None:
        if quiet:
            start_logging(quiet)
        limit_threads(arguments.get("threads"))
        from svweave.io.guard import guard

        with guard(arguments):
            function(**arguments)

    signature = inspect.signature(function)
    option = inspect.Parameter("quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Quiet)
    command.__signature__ = signature.replace(parameters=[*signature.parameters.values(), option])  # type: ignore[attr-defined]
    command.__annotations__ = {**function.__annotations__, "quiet": Quiet}
    return command
