"""FusorSV (Becker et al. 2018): believe a group of callers as far as its bases agreed with the truth in training."""

from svweave.methods.fusorsv.discovery import fuse
from svweave.methods.fusorsv.model import FusorsvModel
from svweave.methods.fusorsv.training import fit

__all__ = ["FusorsvModel", "fit", "fuse"]
