"""Fill each missed score with its expectation, given the subject's features and other visits.

Each visit is regressed on the earlier visits and the features, among the subjects who came. If
missing a visit depends only on those, the regressions hold for the absent too. Together they make
one Gaussian model of all the visits, through which a Kalman filter carries each subject.
"""

import numpy as np

SHORTLIST = 500  # features that one regression chooses among
SUBJECTS_PER_PREDICTOR = 3
NEGLIGIBLE = 1e-10  # of a column's variance


def complete(
    X: np.ndarray,
    Y: np.ndarray,
    sample_weight: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
) -> np.ndarray:
    """Y without NaN. The features that the mask `covariates` marks are in every regression."""
    seen = ~np.isnan(Y)
    if seen.all():
        return Y
    # Weights count subjects, unless they are so small that they can only be meant as shares.
    copies = np.ones(len(Y)) if sample_weight is None else sample_weight
    copies = copies / min(1, copies[copies > 0].mean())
    covariates = np.zeros(X.shape[1], bool) if covariates is None else covariates
    patterns, pattern = attendance(seen)
    means = np.zeros(Y.shape)
    covariances = np.zeros((*patterns.shape, Y.shape[1]))  # of the scores not seen, by pattern
    for t in range(Y.shape[1]):
        rows = np.flatnonzero(seen[:, t] & (copies > 0))
        fit = _regress(X, means[:, :t], Y[:, t], rows, copies, covariates)
        expected, slopes, variance, effects = fit
        if t == 0:  # the strongest feature, as a rule the baseline score, counts as a visit
            covariates = covariates | ((effects == effects.max()) & (effects > 0))
        shared = covariances[:, :t, :t] @ slopes
        inherited = shared @ slopes
        # Part of the residual variance is doubt about the earlier scores that were filled in.
        doubt = copies[rows] @ inherited[pattern[rows]] / copies[rows].sum()
        total = inherited + max(variance - doubt, variance / 4)
        cross = np.column_stack([shared, total])
        gain = cross * (patterns[:, t] / np.where(total > 0, total, np.inf))[:, None]
        covariances[:, t, : t + 1] = covariances[:, : t + 1, t] = cross
        covariances[:, : t + 1, : t + 1] -= gain[:, :, None] * cross[:, None, :]
        means[:, t] = expected
        means[:, : t + 1] += gain[pattern] * np.where(seen[:, t], Y[:, t] - expected, 0)[:, None]
    return np.where(seen, Y, means)


def attendance(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a mask, and which of them each subject has."""
    packed = np.ascontiguousarray(np.packbits(seen, axis=1))
    _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return seen[first], pattern


def _regress(
    X: np.ndarray,
    earlier: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    copies: np.ndarray,
    covariates: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
    """Expected scores, slopes on earlier visits, residual variance, and each feature's effect."""
    t, weights = earlier.shape[1], copies[rows]
    # The latest visit and the average one say most, so they are always in.
    summaries = np.column_stack([np.eye(t)[:, -1:], np.ones((t, min(t, 1))), np.eye(t)[:, :-1]])
    visits = earlier @ summaries
    effects, kept = np.zeros(X.shape[1]), np.ones(X.shape[1], bool)
    if X.shape[1] > SHORTLIST:
        known = np.column_stack([visits[:, :2], X[:, covariates]])
        kept = _shortlist(X[rows], known[rows], y[rows], weights) | covariates
        X, covariates = X[:, kept], covariates[kept]
    n_visits = visits.shape[1]
    design, centre = _centred(np.column_stack([visits[rows], X[rows], y[rows]]), weights)
    forced = np.concatenate([np.arange(n_visits) < 2, covariates])
    squares = np.einsum("ij,ij->j", design, design)
    slopes, variance = _forward_selection(design, squares.copy(), weights.sum(), forced)
    on_visits, on_features = slopes[:n_visits], slopes[n_visits:]
    expected = visits @ on_visits + X @ on_features + (centre[-1] - centre[:-1] @ slopes)
    effects[kept] = on_features**2 * squares[n_visits:-1]
    return expected, summaries @ on_visits, variance, effects


def _centred(A: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre A in place, so that inner products are weighted. Return it, and its means."""
    first = A[0].copy()
    A -= first  # so that a constant column ends as exactly zero
    shift = weights @ A / weights.sum()
    A -= shift
    A *= np.sqrt(weights)[:, None]
    return A, first + shift


def _shortlist(X: np.ndarray, known: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mask of the features that correlate most with what `known` leaves of y."""
    X, known, left = (_centred(A, weights)[0] for A in (X, known, y[:, None]))
    left = left - known @ np.linalg.lstsq(known, left)[0]
    strengths = (left[:, 0] @ X) ** 2 / np.einsum("ij,ij->j", X, X).clip(np.finfo(float).tiny)
    kept = np.zeros(X.shape[1], bool)
    kept[np.argpartition(-strengths, SHORTLIST)[:SHORTLIST]] = True
    return kept


def _forward_selection(
    design: np.ndarray, squares: np.ndarray, n: float, forced: np.ndarray
) -> tuple[np.ndarray, float]:
    """The slopes and residual variance of the last column on the others, given their `squares`.

    After the forced ones, the k-th of d predictors enters if its squared t statistic is above
    log n + 2 log(d / k): the BIC, plus what the k-th best of d columns of noise would reach.
    """
    d, queue = len(forced), np.flatnonzero(forced).tolist()
    most = min(d, int(n / SUBJECTS_PER_PREDICTOR))
    cross = design[:, -1] @ design  # both become those of what the chosen columns leave
    floors, cholesky = NEGLIGIBLE * squares, np.empty((most, d + 1))
    chosen: list[int] = []
    n_found = 0
    while (k := len(chosen)) < most and squares[-1] > floors[-1]:
        if queue:
            j = queue.pop(0)
            if squares[j] <= floors[j]:
                continue
        else:
            gains = (cross**2 / np.where(squares > floors, squares, np.inf))[:-1]
            j, n_found = int(gains.argmax()), n_found + 1
            if gains[j] * (n - k - 2) <= np.log(n * (d / n_found) ** 2) * (squares[-1] - gains[j]):
                break
        products = design[:, j] @ design  # few are chosen, so a Gram matrix would not pay
        cholesky[k] = (products - cholesky[:k, j] @ cholesky[:k]) / np.sqrt(squares[j])
        squares -= cholesky[k] ** 2
        cross -= cholesky[k] * cholesky[k, -1]
        chosen.append(j)
    slopes = np.zeros(d)
    slopes[chosen] = np.linalg.solve(cholesky[:k, chosen], cholesky[:k, -1])
    return slopes, max(squares[-1], floors[-1]) / max(n - k - 1, 1)
