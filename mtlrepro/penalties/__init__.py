"""The value and proximal operator of each penalty."""

from mtlrepro.penalties.base import RowPenalty
from mtlrepro.penalties.fused import FusedSparseGroup
from mtlrepro.penalties.group import TemporalGroup
from mtlrepro.penalties.jit import row_norm, row_prox
from mtlrepro.penalties.l1 import L1
from mtlrepro.penalties.trace import TraceNorm

__all__ = [
    "L1",
    "FusedSparseGroup",
    "RowPenalty",
    "TemporalGroup",
    "TraceNorm",
    "row_norm",
    "row_prox",
]
