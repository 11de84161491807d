"""The one check that an output does not replace an input, another output or a lab's results.

A command's paths come from its arguments. Any path that is not named in OUTPUT_ARGUMENTS counts as an input, so a new
output that is missing from that list cannot be written at all.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from svweave.core.errors import InputError
from svweave.io.tables import has_columns, read_rows

OUTPUT_ARGUMENTS = ("out", "outdir", "trace", "order", "plot", "multiqc", "table")
INDEX_SUFFIXES = (".tbi", ".csi", ".fai", ".gzi", ".bai", ".crai", ".amb", ".ann", ".bwt", ".pac", ".sa", ".alt")
LAB_COLUMNS = ("call", "result")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


@dataclass
class _Command:
    outputs: list[Path]
    inputs: set[object] = field(default_factory=set)  # Keys from `_identity`.


_running: ContextVar[_Command | None] = ContextVar("command", default=None)


@contextmanager
def guard(arguments: Mapping[str, object]) -> Iterator[None]:
    """Protect the paths among a command's arguments while it runs."""
    outputs = [path for name in OUTPUT_ARGUMENTS for path in _paths(arguments.get(name))]
    for number, path in enumerate(outputs):
        others = {_identity(other) for other in outputs[:number] + outputs[number + 1 :]}
        if others & _with_indexed_file(path):
            raise InputError(f"{path}: two outputs have this name. Choose another for one.")
    token = _running.set(_Command(outputs))
    try:
        protect(path for name, value in arguments.items() if name not in OUTPUT_ARGUMENTS for path in _paths(value))
        for path in outputs:
            check_output(path)
        yield
    finally:
        _running.reset(token)


def protect(paths: Iterable[Path]) -> None:
    """Add inputs that the running command found by itself, such as the files that a sample sheet names."""
    if command := _running.get():
        command.inputs.update(map(_identity, paths))
        for path in command.outputs:
            _check_not_input(path)


def check_output(path: Path) -> None:
    _check_not_input(path)
    if path.is_file() and _holds_lab_results(path):
        raise InputError(f"{path}: this sheet may hold lab results, so it is never replaced. Choose another output.")


def _check_not_input(path: Path) -> None:
    if (command := _running.get()) and command.inputs & _with_indexed_file(path):
        raise InputError(f"{path}: this is an input, or its index, and would be overwritten. Choose another output.")


def _holds_lab_results(path: Path) -> bool:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return True
    if path.name.endswith(".vcf.gz") or not has_columns(path, LAB_COLUMNS):
        return False
    try:
        return any(row.cells["result"] for row in read_rows(path, LAB_COLUMNS))
    except InputError:  # A sheet that someone has edited, and that cannot be shown to be empty.
        return True


def _paths(value: object) -> list[Path]:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if isinstance(item, Path)]


def _with_indexed_file(path: Path) -> set[object]:
    return {_identity(path), _identity(path.with_suffix("") if path.suffix in INDEX_SUFFIXES else path)}


def _identity(path: Path) -> object:
    """Equal for two names of one file: links, and other spellings on a file system that ignores case."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
