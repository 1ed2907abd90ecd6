"""Turn a cohort into the imputed, scaled arrays of one split and its tuning folds."""

from typing import NamedTuple

import numpy as np

from mtlrepro.evaluation.scaling import standardise
from mtlrepro.evaluation.search import Fold
from mtlrepro.evaluation.splits import holdout, kfold
from mtlrepro.papers.wang.problem import Problem
from mtlrepro.papers.wang.protocol import N_FOLDS, Condition, Protocol


class Masks(NamedTuple):
    """The entries of Y to fit, and those to score the fit on."""

    train: np.ndarray
    held_out: np.ndarray


def draw_masks(problem: Problem, condition: Condition, seed: int, repeat: int) -> list[Masks]:
    """Return the split into training and test entries, followed by the tuning folds.

    Visits are dropped and scores hidden after the draw, so such conditions are paired.
    The list is empty if the split leaves too little to tune on.
    """
    splitting, folding, hiding = np.random.default_rng([seed, repeat]).spawn(3)
    per_visit = condition.protocol.split_per_visit
    share = condition.train_share / problem.enlargement
    train, test = holdout(~np.isnan(problem.Y), share, splitting, per_visit)
    if train.sum(axis=0).max() < 2 * N_FOLDS:
        return []
    kept = hiding.random(train.shape) >= condition.missed
    kept[:, 0] = True
    folds = [(fit & kept, valid & kept) for fit, valid in kfold(train, N_FOLDS, folding, per_visit)]
    tasks = slice(condition.n_tasks)
    masks = [Masks(a[:, tasks], b[:, tasks]) for a, b in [(train & kept, test), *folds]]
    return masks if all(part.train.sum(axis=0).min() >= 2 for part in masks) else []


def make_fold(problem: Problem, masks: Masks, protocol: Protocol) -> Fold:
    X, Y = problem.X, problem.Y[:, : masks.train.shape[1]]
    train_rows, held_out_rows = masks.train.any(axis=1), masks.held_out.any(axis=1)
    X = standardise(X, X if protocol.scale_before_split else X[train_rows])
    if protocol.penalise_intercept:
        X = np.column_stack([np.ones(len(X)), X])
    return Fold(
        X[train_rows],
        np.where(masks.train, Y, np.nan)[train_rows],
        X[held_out_rows],
        np.where(masks.held_out, Y, np.nan)[held_out_rows],
    )
