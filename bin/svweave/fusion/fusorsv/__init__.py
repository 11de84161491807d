"""FusorSV (Becker et al. 2018): believe a group of callers as far as its bases agreed with the truth in training."""

from svweave.fusion.fusorsv.discovery import fuse
from svweave.fusion.fusorsv.model import FusorsvModel
from svweave.fusion.fusorsv.training import fit

__all__ = ["FusorsvModel", "fit", "fuse"]
