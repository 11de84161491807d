"""Add samples to a fused folder: one run at a time, all with one model and settings, and over nobody else's files."""

import fcntl
import logging
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from svweave.core.errors import InputError
from svweave.fusion.folder import SAMPLE_FILES, TEXT_TRACE, UNFINISHED, VCF, has_trace, read_summaries, sample_names
from svweave.io.guard import check_output
from svweave.io.output import make_folder, staged_folder

LOCK = ".fuse.lock"
SUPERSEDED = "superseded"
# What the samples of one folder share: keys of the summary, and the options that set them.
SETTINGS = {
    "model": "--model",
    "min_precision": "--min-precision",
    "min_recall": "--min-recall",
    "mask": "--mask",
    "reference": "--fasta",
    "par": "--par",
}

logger = logging.getLogger(__name__)


@contextmanager
def adding_samples(folder: Path, names: Set[str], settings: Mapping[str, Any]) -> Iterator[Path]:
    """Yield where to write the samples `names`. Their files move into `folder` when the block succeeds."""
    make_folder(folder)
    with _locked(folder):
        present, stopped = set(sample_names(folder)), _stopped_samples(folder, names)
        _check_own_files(folder, names, present | stopped)
        summaries = read_summaries(folder)
        changed = _check_settings(folder, names, summaries, settings)
        with staged_folder(folder) as partial:
            yield partial
            (folder / UNFINISHED).write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
            # Target lists of release 0.1 need the very candidates that they were drawn from.
            stored = {name for name in names if (folder / (name + TEXT_TRACE)).exists()}
            _set_aside(folder, changed | stored)
        (folder / UNFINISHED).unlink()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases the lock of a run that is killed."""
    with (folder / LOCK).open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (folder / LOCK).stat()  # Gone if another run ended between the two lines above.
        except (BlockingIOError, FileNotFoundError):
            raise InputError(
                f"{folder}: another `sv-weave fuse` is writing here. Wait for it, or choose another --outdir."
            ) from None
        try:
            yield
        finally:
            (folder / LOCK).unlink()


def _stopped_samples(folder: Path, names: Set[str]) -> set[str]:
    if not (folder / UNFINISHED).exists():
        return set()
    stopped = set((folder / UNFINISHED).read_text(encoding="utf-8").splitlines()) or set(names)
    if absent := stopped - names:
        raise InputError(
            f"{folder}: `sv-weave fuse` was stopped as it put sample '{min(absent)}' in place. Run it again with the "
            "same sheet first."
        )
    return stopped


def _check_own_files(folder: Path, names: Set[str], fused: Set[str]) -> None:
    for name in sorted(names):
        for path in filter(Path.exists, (folder / (name + suffix) for suffix in SAMPLE_FILES)):
            check_output(path)
            if name not in fused and not _has_own_files(folder, name):
                raise InputError(
                    f"{path}: `sv-weave fuse` did not write this file, and would replace it. Move it, or choose "
                    "another --outdir."
                )


def _has_own_files(folder: Path, name: str) -> bool:
    """True for a fused sample whose VCF was deleted."""
    return not (folder / (name + VCF)).exists() and has_trace(folder, name)


def _check_settings(
    folder: Path, names: Set[str], summaries: list[dict[str, Any]], settings: Mapping[str, Any]
) -> set[str]:
    """The samples that were fused in another way, which must all be among `names`."""
    changed = set()
    for summary in summaries:
        options = [option for key, option in SETTINGS.items() if summary.get(key, settings[key]) != settings[key]]
        if options and summary.get("sample") not in names:
            raise InputError(
                f"{folder}: sample '{summary.get('sample')}' was fused there with another {options[0]}, and a folder "
                "holds one model and one set of options. Give the same, put all its samples in the sheet, or choose "
                "another --outdir."
            )
        if options:
            changed.add(summary["sample"])
    return changed


def _set_aside(folder: Path, names: Set[str]) -> None:
    if not names:
        return
    place = next(path for number in count(1) if not (path := folder / SUPERSEDED / str(number)).exists())
    place.mkdir(parents=True)
    for path in filter(Path.exists, (folder / (name + suffix) for name in names for suffix in SAMPLE_FILES)):
        path.rename(place / path.name)
    logger.info(
        "The earlier results for %d of these samples were made in another way. They are in %s.", len(names), place
    )
