"""Pictures, whose format is that of their name."""

from pathlib import Path

from svweave.core.errors import InputError

SUFFIXES = (".png", ".svg", ".pdf")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: cannot tell the picture's format. End its name with one of {', '.join(SUFFIXES)}.")
