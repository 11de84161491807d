"""Outputs that appear whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from svweave.errors import InputError

INDEX_SUFFIXES = (".tbi", ".csi")


def check_not_input(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = {path.resolve(): path for path in outputs if path.exists()}
    for path in inputs if existing else []:
        if clash := existing.get(path.resolve()):
            raise InputError(f"{clash}: this is an input, and would be overwritten. Choose another output.")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder inside `folder`, whose files move up when the block succeeds, indexes last."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        yield Path(name)
        paths = sorted(Path(name).iterdir(), key=lambda path: path.suffix in INDEX_SUFFIXES)
        # A kill must not leave an old file or index beside a new one. The first file is replaced in one step.
        old = [path.name + suffix for path in paths for suffix in (*INDEX_SUFFIXES, "")]
        for stale in old:
            if stale != paths[0].name:
                (folder / stale).unlink(missing_ok=True)
        for path in paths:
            path.replace(folder / path.name)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield where to write `path`. Files written beside it, such as an index, are published with it."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is a folder, a device or a pipe. Give the name of a file to write.")
    with staged_folder(path.parent) as folder:
        yield folder / path.name
