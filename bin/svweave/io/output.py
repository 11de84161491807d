"""Outputs that appear whole or not at all."""

import errno
import gzip
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from svweave.core.errors import InputError
from svweave.io.guard import check_output
from svweave.io.tables import FORMULA_START

VCF_INDEX_SUFFIXES = (".tbi", ".csi")
STDOUT = Path("/dev/stdout")


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Give the name of a folder to write to.")
    folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder inside `folder`, whose files move up when the block succeeds, indexes last."""
    make_folder(folder)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        with naming_write_errors(folder):
            yield Path(name)
        paths = sorted(Path(name).iterdir(), key=lambda path: (path.suffix in VCF_INDEX_SUFFIXES, path))
        for path in paths:
            check_output(folder / path.name)
        # A kill must not leave an old file or index beside a new one. The first file is replaced in one step.
        for stale in [folder / (path.name + suffix) for path in paths for suffix in (*VCF_INDEX_SUFFIXES, "")]:
            if stale.name != paths[0].name:
                stale.resolve().unlink(missing_ok=True)
        for path in paths:
            shutil.move(path, (folder / path.name).resolve())


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield where to write `path`. Files written beside it, such as an index, are published with it."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file to write.")
    if is_stream(path):
        with tempfile.TemporaryDirectory() as name, naming_write_errors(path):
            yield (partial := Path(name) / "output")
            with partial.open("rb") as source, (STDOUT if str(path) == "-" else path).open("ab") as stream:
                shutil.copyfileobj(source, stream)
        return
    check_output(path)
    target = path.resolve() if path.is_symlink() else path
    with staged_folder(target.parent) as folder, naming_write_errors(path):
        yield folder / target.name


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A staged file to write bytes to, gzipped if its name ends with .gz."""
    with staged(path) as partial, partial.open("wb") as handle:
        if path.suffix != ".gz":
            yield handle
            return
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=handle, mtime=0) as packed:
            yield cast(BinaryIO, packed)


def is_stream(path: Path) -> bool:
    """Whether `path` is standard output, a pipe or a device."""
    return str(path) == "-" or path == STDOUT or (path.exists() and not path.is_file() and not path.is_dir())


def write_table(table: pl.DataFrame, path: Path, separator: str = "\t") -> None:
    with open_output(path) as handle:
        handle.write(inert(table).write_csv(separator=separator, null_value="").encode())


def inert(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `read_rows` takes it off."""
    pattern = f"^('*{FORMULA_START})"
    risky = [column for column in table if column.dtype == pl.String and column.str.contains(pattern).any()]
    return table.with_columns(column.str.replace(pattern, "'$1") for column in risky)


@contextmanager
def naming_write_errors(path: Path) -> Iterator[None]:
    """An error from a write, such as a full disk, names no file."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        reason = f"cannot be written ({error.strerror or error}). Check that the disk has room"
        raise OSError(error.errno or errno.EIO, reason, str(path)) from None
