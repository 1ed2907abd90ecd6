"""Purely quadratic penalties, ½ Σⱼ factorⱼ · wⱼᵀQwⱼ, solved directly."""

import numpy as np
from scipy import linalg

from mtlrepro.solvers.duality import Solution, allowed_gap, loss
from mtlrepro.solvers.spectrum import Spectrum
from mtlrepro.solvers.statistics import LeastSquares, column_sizes


def solve_quadratic(problem: LeastSquares, Q: np.ndarray, tol: float) -> Solution:
    """Try the quick decomposition, and the accurate one if the gap shows that it fell short."""
    stiffness, rotation = np.linalg.eigh(Q)
    stiffness[stiffness < 1e-14 * stiffness[-1]] = 0
    if not problem.cross.size:
        return _certified(problem, problem.cross, stiffness, rotation, tol)
    if len(problem.samples) > 1 and np.triu(Q, 1).any():
        W = _coupled(problem, np.sqrt(stiffness)[:, None] * rotation.T)
        return _certified(problem, W, stiffness, rotation, tol)
    if stiffness[0] > 0:
        W = _separate(problem, problem.spectra, stiffness, rotation)
        solution = _certified(problem, W, stiffness, rotation, min(tol, 1e-10))
        if solution.converged:
            return solution
    spectra = [Spectrum.accurate(design) for design in problem.scaled_designs()]
    return _certified(
        problem, _separate(problem, spectra, stiffness, rotation), stiffness, rotation, tol
    )


def _separate(
    problem: LeastSquares, spectra: list[Spectrum], stiffness: np.ndarray, rotation: np.ndarray
) -> np.ndarray:
    """In Q's eigenbasis each task is a ridge regression of its own."""
    if len(spectra) > 1:  # then Q is diagonal, and mixing tasks with other subjects is not allowed
        stiffness, rotation = rotation**2 @ stiffness, np.eye(len(stiffness))
    targets = problem.targets if len(spectra) > 1 else [problem.targets[0] @ rotation]
    parts = zip(problem.samples, spectra, targets, strict=True)
    W = np.hstack([spectrum.ridge(Y, stiffness[sample.tasks]) for sample, spectrum, Y in parts]).T
    for t in np.flatnonzero(stiffness == 0):
        k = t % len(spectra)
        design = problem.samples[k].project(problem.X) / np.sqrt(problem.factors)
        W[t] = _least_squares(design, targets[k][:, t - k])
    return rotation @ W / np.sqrt(problem.factors)


def _coupled(problem: LeastSquares, root: np.ndarray) -> np.ndarray:
    """Smoothing across tasks with different subjects: one least-squares problem for them all."""
    designs, basis = list(problem.scaled_designs()), None
    if problem.X.shape[1] > len(problem.X):  # the solution lies in the span of the subjects
        basis = linalg.qr((problem.X / np.sqrt(problem.factors)).T, mode="economic")[0]
        designs = [design @ basis for design in designs]
    pairs = zip(designs, problem.targets, strict=True)
    triangles = [np.asarray(np.linalg.qr(np.hstack(pair), mode="r")) for pair in pairs]
    springs = np.kron(root, np.eye(designs[0].shape[1]))
    A = np.vstack([linalg.block_diag(*(R[:, :-1] for R in triangles)), springs])
    b = np.concatenate([*(R[:, -1] for R in triangles), np.zeros(len(springs))])
    W = _least_squares(A, b).reshape(len(root), -1)
    return (W if basis is None else W @ basis.T) / np.sqrt(problem.factors)


def _least_squares(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    sizes = column_sizes(A)
    return linalg.lstsq(A / sizes, b, cond=1e-12, lapack_driver="gelsy")[0] / sizes


def _certified(
    problem: LeastSquares, W: np.ndarray, stiffness: np.ndarray, rotation: np.ndarray, tol: float
) -> Solution:
    """Along Q's null space the solve is exact; elsewhere the gap is ½ gradientᵀ Q⁻¹ gradient."""
    W = np.ascontiguousarray(W)
    correlation = problem.correlation(W)
    rotated, springs = rotation.T @ W, np.outer(stiffness, problem.factors)
    objective = (
        loss(problem.cross, problem.energy, W, correlation) + np.sum(springs * rotated**2) / 2
    )
    gradient = springs * rotated - rotation.T @ correlation
    gap = min(objective, np.sum(gradient[stiffness > 0] ** 2 / springs[stiffness > 0]) / 2)
    converged = gap <= allowed_gap(objective, problem.energy / 2, tol)
    return Solution(W, W, correlation, objective, gap, 1, converged)
