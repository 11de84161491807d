"""Progress on a terminal. Nothing is shown when stderr is a file, or when INFO messages are off."""

import logging
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")

logger = logging.getLogger(__name__)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    if not _is_shown():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)


def working(description: str) -> AbstractContextManager[object]:
    """A spinner, for work that cannot be counted."""
    if not _is_shown():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(description)


def _is_shown() -> bool:
    return sys.stderr.isatty() and logger.isEnabledFor(logging.INFO)
