"""Solvers that stop on a duality gap."""

from mtlrepro.solvers.path import PathSolver
from mtlrepro.solvers.statistics import LeastSquares

__all__ = ["LeastSquares", "PathSolver"]
