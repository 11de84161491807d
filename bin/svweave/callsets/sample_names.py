"""Which of a file's samples is the one that a sheet names."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from svweave.core.errors import InputError


class SampleNames:
    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self._path, self._names = path, set(names)
        self._by_file: dict[str, list[str]] = {}
        for name in self._names:
            self._by_file.setdefault(re.sub(r"\.(bam|cram|pytor)$", "", PurePath(name).name), []).append(name)

    def choose(self, sample: str | None) -> str:
        """The only name, or `sample`, or else its alignment file, after which some callers name it."""
        if len(self._names) < 2:
            return min(self._names, default="")
        if sample in self._names:
            return sample
        if len(files := self._by_file.get(sample or "", [])) == 1:
            return files[0]
        listed = ", ".join(sorted(self._names)[:5]) + (", ..." if len(self._names) > 5 else "")
        if sample is None:
            raise InputError(
                f"{self._path}: holds several samples ({listed}). Split it, or take one out with `normalize --sample`."
            )
        raise InputError(
            f"{self._path}: holds several samples ({listed}), and none is '{sample}'. Use one of those names."
        )
