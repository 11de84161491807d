"""Notice a caller's file that is far shorter than in the other samples, as when the caller stopped early."""

from collections.abc import Iterator, Sequence, Set
from statistics import median_high
from typing import Any

SHORT_FRACTION = 0.4
MIN_USUAL_RECORDS = 100  # Fewer than this vary that much by chance.


def short_files(summaries: Sequence[dict[str, Any]], samples: Set[str]) -> Iterator[str]:
    """A sentence for each short file of `samples`. `summaries` are those of all samples in the folder."""
    by_caller: dict[str, dict[str, dict[str, Any]]] = {}
    for summary in summaries:
        for caller, counts in summary["callers"].items():
            by_caller.setdefault(caller, {})[summary["sample"]] = counts
    for caller, files in sorted(by_caller.items()):
        # The shortest is left out, so that one whole file among three is enough to compare with.
        lengths = sorted(counts["read"] for counts in files.values())
        usual = median_high(lengths[1:] or lengths)
        for sample, counts in files.items():
            if sample in samples and usual >= MIN_USUAL_RECORDS and counts["read"] < SHORT_FRACTION * usual:
                yield (
                    f"{counts['file']}: {caller} has {counts['read']:,} records for {sample}, far fewer than the "
                    f"{usual:,} of other samples. Check that the caller finished, and that the file is whole."
                )
