"""A penalty that acts on each row of W alone: h(w) = norm(w) + ½ wᵀQw."""

from dataclasses import astuple, dataclass
from typing import Any, ClassVar

import numpy as np

from mtlrepro.penalties.rows import CompiledPenalty, apply_norm, apply_prox, in_lanes

TINY_STEP = 2.0**-250  # on this scale a prox feels the norm and not the quadratic


@dataclass(frozen=True)
class RowPenalty:
    """The base of all row penalties. A subclass lists its weights as fields.

    It also sets `compiled_norm`, `compiled_prox` (the proximal operator of all of h) and `radius`.
    """

    compiled_norm: ClassVar[Any]
    compiled_prox: ClassVar[Any]

    def radius(self, n_tasks: int) -> float:
        """An r for which norm(w) ≥ r‖w‖₂. The larger it is, the tighter the duality gap.

        If the norm ignores a row's level, this need hold only for rows of mean zero.
        Zero says that there is no norm, and h is a plain quadratic.
        """
        raise NotImplementedError

    def ignores_level(self, n_tasks: int) -> bool:
        """Whether a row that is the same in every task has norm zero."""
        return self.norm(np.ones((1, n_tasks))) == 0

    def constants(self, n_tasks: int) -> np.ndarray:
        """What the compiled functions receive: by default the weights, in order."""
        return np.array(astuple(self), dtype=float)

    def curvature(self, n_tasks: int) -> np.ndarray:
        """Q, tasks × tasks."""
        return np.zeros((n_tasks, n_tasks))

    def compiled(self, n_tasks: int) -> CompiledPenalty:
        """The penalty as the solvers' kernels take it."""
        norm, prox = self.compiled_norm, self.compiled_prox
        constants = np.array(self.constants(n_tasks), dtype=float)
        addresses = norm.compiled.address, prox.compiled.address
        return CompiledPenalty(*addresses, norm.takes_lanes, prox.takes_lanes, constants)

    def norm(self, W: np.ndarray) -> float:
        """The norm alone, summed over the rows of W."""
        by_task = in_lanes(np.transpose(W))
        return float(apply_norm(self.compiled(len(by_task)), by_task)[: len(W)].sum())

    def value(self, W: np.ndarray) -> float:
        """The penalty summed over the rows of W, features × tasks."""
        return self.norm(W) + float(np.vdot(W @ self.curvature(np.shape(W)[1]), W)) / 2

    def prox(self, V: np.ndarray, step: float) -> np.ndarray:
        """The W that minimises ½‖W − V‖² + step · value(W)."""
        by_task = in_lanes(np.transpose(V))
        apply_prox(self.compiled(len(by_task)), by_task, np.full(by_task.shape[1], float(step)))
        return by_task[:, : len(V)].T.copy()

    def norm_prox(self, V: np.ndarray, step: float) -> np.ndarray:
        """The prox of the norm alone."""
        return self.prox(TINY_STEP * V, TINY_STEP * step) / TINY_STEP


def difference_costs(weight: float, shares: tuple[float, ...] | None, n_tasks: int) -> np.ndarray:
    """The weight of each difference between adjacent tasks."""
    if shares is None:
        return np.full(n_tasks - 1, float(weight))
    if len(shares) != n_tasks - 1 or not all(0 < share < np.inf for share in shares):
        raise ValueError(
            f"{n_tasks} tasks need {n_tasks - 1} positive, finite difference_weights, not {shares}."
        )
    return weight * np.array(shares, dtype=float)
