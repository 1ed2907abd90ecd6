"""Score many subsets of the features on one split, fitting as little as possible.

Neighbouring points of a grid select the same features or nearly so. A subset that has been seen
is not fitted again, and a new one starts from the last SVM.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.evaluation.subjects import Split
from mtlrepro.models.svm import Design, class_signs
from mtlrepro.penalties.rows import in_lanes
from mtlrepro.solvers.thin import take_rows, take_square

Key = tuple[bytes, tuple[float, ...]]  # a subset, and the weights of the views


class Classifier(NamedTuple):
    """The parameters of a `CappedSVC`."""

    alpha: float
    p: float
    cap_fraction: float


class Table:
    """A scaled split with a row for each input, so that a subset is quick to gather."""

    def __init__(self, split: Split) -> None:
        n_subjects, self.n_features = split.train.X.shape
        self.n_regions = self.n_features // split.train.n_views
        self.train, self.test = (
            in_lanes(np.column_stack([part.X, part.clinical, np.ones(len(part.X))]).T)
            for part in split
        )
        self.signs = in_lanes(class_signs(split.train.labels, split.train.n_classes))
        self.shares = in_lanes(np.full((1, n_subjects), 1 / n_subjects))[0]
        self.labels = split.test.labels
        # Each subset's Gram matrix is a part of this one, unless it would outgrow the data.
        is_small = len(self.train) <= 4 * n_subjects
        self.gram = self.train @ self.train.T / n_subjects if is_small else None

    def gather(self, rows: np.ndarray, views: tuple[float, ...]) -> tuple[Design, np.ndarray]:
        """These inputs of the training and test subjects. `views` weighs each view's kernel."""
        train, test, gram = take_rows(self.train, rows), take_rows(self.test, rows), None
        if set(views) != {1}:
            features = rows[rows < self.n_features]
            scales = np.sqrt(views)[features // self.n_regions, None]
            train[: len(features)] *= scales
            test[: len(features)] *= scales
        elif self.gram is not None:
            gram = take_square(self.gram, rows)
        return Design(train, self.signs, self.shares, gram), test


class SubsetScorer:
    """Held-out accuracy of a linear SVM on some features, and the clinical scores if wanted."""

    def __init__(self, table: Table, uses_scores: bool) -> None:
        self.table, n_inputs = table, len(table.train)
        self.always = np.arange(table.n_features if uses_scores else n_inputs - 1, n_inputs)
        self.last = np.zeros((len(table.signs), n_inputs))
        self.seen: dict[tuple[Key, Classifier], float] = {}
        self.gathered: Key | None = None

    @property
    def n_fits(self) -> int:
        return len(self.seen)

    def accuracy(self, subset: np.ndarray, svm: Classifier, views: tuple[float, ...]) -> float:
        """`views` gives the weight of each view's kernel."""
        key = subset.tobytes(), views
        if (accuracy := self.seen.get((key, svm))) is None:
            if key != self.gathered:  # one classifier after another is tried on the same inputs
                self.gathered, self.rows = key, np.concatenate([subset, self.always])
                self.train, self.test = self.table.gather(self.rows, views)
            accuracy = self.seen[key, svm] = self._fit_and_score(svm)
        return accuracy

    def _fit_and_score(self, svm: Classifier) -> float:
        # With p ≥ 1 the first, uncapped fit is convex, so it ends in one place wherever it starts.
        start = self.last.take(self.rows, axis=1) if svm.p >= 1 else None
        W = self.last[:, self.rows] = self.train.fit(*svm, start).W
        labels = self.table.labels
        scores = (W @ self.test)[:, : len(labels)]
        predicted = scores[0] > 0 if len(scores) == 1 else scores.argmax(axis=0)
        return np.count_nonzero(predicted == labels) / len(labels)
