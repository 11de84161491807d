"""FusorSV (Becker et al. 2018): weigh each group of callers by its base-pair overlap with the training truth."""

from svweave.fusion.fusorsv.discovery import fuse
from svweave.fusion.fusorsv.model import FusorsvModel
from svweave.fusion.fusorsv.training import fit

__all__ = ["FusorsvModel", "fit", "fuse"]
