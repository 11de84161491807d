"""The steps of fusing one sample, in order."""

from collections.abc import Callable

import polars as pl

from svweave.core.calls import Sample
from svweave.fusion.catalog import add_catalog, without_catalog
from svweave.fusion.genotypes import follow_ploidy
from svweave.fusion.rules import apply_rules
from svweave.fusion.table import EVENT_COLUMNS, Fusion


def fuse_with(score: Callable[[Sample], Fusion], sample: Sample, *, portable: bool) -> Fusion:
    """`score` applies a model to the callers' calls. The rules, the catalogue and the sample's ploidy come after it."""
    called = without_catalog(sample)
    if called.callers:
        fusion = apply_rules(score(called), called, portable=portable)
    else:
        sites = pl.DataFrame(schema={**EVENT_COLUMNS, "callers": pl.Int64, "pass_callers": pl.Int64})
        fusion = Fusion((), sites, pl.DataFrame(schema={"event": pl.Int64, "call": pl.Int64}))
    return follow_ploidy(add_catalog(fusion, sample), sample)
