"""How a subject's errors at different visits go together, and what seen ones say of the rest."""

import numpy as np

from mtlrepro.models.completion import attendance

PRIOR_SUBJECTS = 40  # how much the simple pattern of correlations counts for
TOLERANCE, MAX_STEPS = 1e-3, 200
JITTER = 1e-8


def condition(covariance: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each residual's mean and variance, given the subject's residuals that are not NaN."""
    patterns, pattern = attendance(~np.isnan(residuals))
    blocks = precisions(covariance, patterns)
    means = _means(covariance, np.nan_to_num(residuals), blocks, patterns, pattern)
    explained = np.einsum("kst,st->kt", blocks @ covariance, covariance)
    return means, (covariance.diagonal() - explained).clip(min=0)[pattern]


def estimate_covariance(residuals: np.ndarray) -> np.ndarray:
    """The covariance of residuals with gaps, by EM, about a mean of zero.

    The correlations are shrunk towards ones that fall steadily with the distance between visits,
    because a hundred subjects are too few to learn each on its own.
    """
    residuals = residuals[~np.isnan(residuals).all(axis=1)]
    seen, known = ~np.isnan(residuals), np.nan_to_num(residuals)
    units = np.sqrt(np.square(known).sum(axis=0) / seen.sum(axis=0).clip(min=1))
    known = known / np.where(units > 0, units, 1)
    patterns, pattern = attendance(seen)
    counts, covariance = np.bincount(pattern), np.eye(len(units))
    for _ in range(MAX_STEPS):
        blocks = precisions(covariance, patterns)
        means = _means(covariance, known, blocks, patterns, pattern)
        explained = covariance @ np.tensordot(counts, blocks, 1) @ covariance
        free = covariance + (means.T @ means - explained) / len(known)
        share = PRIOR_SUBJECTS / (PRIOR_SUBJECTS + len(known))
        previous, covariance = covariance, (1 - share) * free + share * _steady(free)
        if np.abs(covariance - previous).max() < TOLERANCE:
            break
    return covariance * np.outer(units, units)


def _means(
    covariance: np.ndarray,
    known: np.ndarray,
    blocks: np.ndarray,
    patterns: np.ndarray,
    pattern: np.ndarray,
) -> np.ndarray:
    # A visit at a time, so that no subject needs a matrix of their own.
    pulls = np.column_stack([np.vecdot(row[pattern], known) for row in blocks.swapaxes(0, 1)])
    return np.where(patterns[pattern], known, pulls @ covariance)


def precisions(covariance: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """For each pattern, the inverse of the covariance of its seen visits, padded with zeros."""
    variances = covariance.diagonal()
    patterns = patterns & (variances > 0)
    blocks, visits = patterns[:, :, None] * covariance, np.arange(len(variances))
    blocks *= patterns[:, None, :]
    blocks[:, visits, visits] += np.where(patterns, JITTER * variances, 1)
    blocks = np.linalg.inv(blocks)
    blocks[:, visits, visits] *= patterns
    return blocks


def _steady(covariance: np.ndarray) -> np.ndarray:
    """The same variances, with the correlations a · bᵏ at k visits apart that are nearest."""
    spreads = np.sqrt(covariance.diagonal().clip(min=JITTER))
    scale, visits = np.outer(spreads, spreads), np.arange(len(spreads))
    lags = np.abs(visits[:, None] - visits)
    shapes = np.linspace(0.3, 1, 71)[:, None, None] ** lags * (lags > 0)
    sizes = np.square(shapes).sum(axis=(1, 2)).clip(min=JITTER)
    overlaps = np.tensordot(shapes, covariance / scale)
    heights = (overlaps / sizes).clip(0, 1)
    best = np.argmax(heights * (2 * overlaps - heights * sizes))
    return (heights[best] * shapes[best] + (lags == 0)) * scale
