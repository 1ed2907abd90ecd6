"""Select features, tune two classifiers and test them, without a look at the test subjects.

Tuning has up to three stages, each by accuracy over the same folds:

1. the selector's weights and the number of features, judged by one classifier at a middling alpha;
2. for a multi-kernel method, the weight of each view;
3. the alpha of each classifier, on those features, and then the capped SVM's cap.

A tie goes to the candidate listed first: the fewest features, then the strongest penalty.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from mtlrepro.evaluation.classification import macro_roc, micro_roc
from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.subjects import Split, Subjects, stratified_splits
from mtlrepro.experiments.diagnosis import Decision, OwnClassifier, confusion_of
from mtlrepro.models.sparse_low_rank import ranked, strongest
from mtlrepro.models.svm import MultiKernelSVC, class_scores
from mtlrepro.papers.lei.selectors import Ranking, Training
from mtlrepro.papers.lei.subsets import Classifier, SubsetScorer, Table

SVM, CAPPED_SVM, OWN = "SVM", "Capped SVM", "Its own"


@dataclass(frozen=True)
class Selector:
    """A way to choose the classifier's inputs. With no selector it takes all features, or none."""

    selector: Callable[[Training, np.ndarray], Ranking] | None = None
    n_weights: int = 0
    uses_features: bool = True
    uses_scores: bool = True
    weighs_views: bool = False
    tuned_for: str = SVM  # the classifier that judges the features

    def __call__(self, split: Split, seed: int) -> Decision:
        """Tune over the paper's grids, and diagnose the test subjects by the SVM."""
        search = Candidates()
        folds = stratified_splits(split.train, search.n_folds, seed)
        return decide(self, tune(self, folds, search), split, search)[1][SVM]


@dataclass(frozen=True)
class Candidates:
    """What tuning may choose from. Weights are on the paper's scale. Simple models come first."""

    weights: tuple[float, ...] = tuple(2.0**k for k in range(5, -6, -1))
    feature_counts: tuple[int, ...] = (5, 10, 20, 40, 80)
    svm_alphas: tuple[float, ...] = (4.0, 1.0, 0.25, 0.06, 0.015, 0.004, 0.001)
    n_folds: int = 5
    one_hot: bool = False
    p: float = 1.0
    cap_fraction: float = 0.1

    def grid(self, n_weights: int) -> np.ndarray:
        """Every combination of weights, in an order that keeps neighbours together."""
        if n_weights < 2:
            return np.array(self.weights)[:, None]
        rows = [(a, self.weights[:: (-1) ** i]) for i, a in enumerate(self.weights)]
        return np.array([(a, b) for a, row in rows for b in row])

    def classifiers(self, name: str) -> list[Classifier]:
        loss = (self.p, self.cap_fraction) if name == CAPPED_SVM else (2.0, 0.0)
        return [Classifier(alpha, *loss) for alpha in self.svm_alphas]

    def pilot(self, name: str = SVM) -> Classifier:
        return self.classifiers(name)[len(self.svm_alphas) // 2]

    def caps(self, svm: Classifier) -> list[Classifier]:
        """The classifier with its own cap, and then with half, a quarter and twice as much."""
        fractions = dict.fromkeys(svm.cap_fraction * times for times in (1, 0.5, 0.25, 2))
        return [svm._replace(cap_fraction=fraction) for fraction in fractions if fraction < 1]


class Selection(NamedTuple):
    weights: tuple[float, ...]
    n_features: int | None
    view_weights: tuple[float, ...]
    classifiers: dict[str, Classifier]
    fits: FitSummary
    n_classifier_fits: int


class Assessment(NamedTuple):
    """How one classifier did on the test subjects, with nothing about any one of them."""

    confusion: np.ndarray
    auc: float
    roc: np.ndarray
    micro_auc: float
    micro_roc: np.ndarray
    capped_share: np.ndarray  # of each class's training subjects

    @classmethod
    def of(cls, labels: np.ndarray, decision: Decision, capped_share: np.ndarray) -> "Assessment":
        macro, micro = macro_roc(labels, decision.evidence), micro_roc(labels, decision.evidence)
        return cls(confusion_of(labels, decision), *macro, *micro, capped_share)


class FoldReport(NamedTuple):
    """One method on one outer fold. A user's classifier has no `choice`."""

    choice: Selection | None
    importances: np.ndarray
    assessments: dict[str, Assessment]
    fits: FitSummary


class InnerFolds:
    """The splits that tune, with what does not depend on the method worked out once."""

    def __init__(self, splits: Sequence[Split], search: Candidates) -> None:
        scaled = [split.scaled() for split in splits]
        self.trains, self.tables = [split.train for split in scaled], [*map(Table, scaled)]
        self.search = search
        self._rankings: dict[tuple[Any, int], list[Ranking]] = {}

    def rankings(self, method: Selector) -> list[Ranking]:
        """One for each split. Methods that differ only in their classifier share them."""
        key = method.selector or method.uses_features, method.n_weights
        if key not in self._rankings:
            grid = self.search.grid(method.n_weights)
            self._rankings[key] = [_rank(method, train, grid, self.search) for train in self.trains]
        return self._rankings[key]


def evaluate(
    methods: Iterable[Selector | OwnClassifier], split: Split, search: Candidates, seed: int
) -> Iterator[FoldReport]:
    """Each method on one outer fold: tune on the training part, refit on all of it, and test."""
    folds = None
    for method in methods:
        if isinstance(method, OwnClassifier):
            decision = method(split, seed)
            found = Assessment.of(split.test.labels, decision, np.zeros(split.train.n_classes))
            importances = _own_importances(decision.estimator, split.train)
            yield FoldReport(None, importances, {OWN: found}, FitSummary())
        else:
            folds = folds or InnerFolds(
                stratified_splits(split.train, search.n_folds, seed), search
            )
            yield assess(method, _tune(method, folds), split, search)


def tune(method: Selector, splits: Sequence[Split], search: Candidates) -> Selection:
    """Return the candidate with the best mean accuracy over these splits."""
    return _tune(method, InnerFolds(splits, search))


def _tune(method: Selector, folds: InnerFolds) -> Selection:
    scorers = [SubsetScorer(table, method.uses_scores) for table in folds.tables]
    search, rankings = folds.search, folds.rankings(method)
    n_views, grid = folds.trains[0].n_views, search.grid(method.n_weights)
    orders = [[ranked(row) for row in ranking.importances] for ranking in rankings]
    counts = _feature_counts(method, search, folds.trains[0].X.shape[1])

    def accuracy(point: int, count: int | None, svm: Classifier, views: tuple[float, ...]) -> float:
        subsets = (np.sort(order[point][:count]) for order in orders)
        pairs = zip(scorers, subsets, strict=True)
        return round(sum(scorer.accuracy(subset, svm, views) for scorer, subset in pairs), 12)

    equal, pilot = (1.0,) * n_views, search.pilot(method.tuned_for)
    candidates = [(k, count) for count in counts for k in range(len(rankings[0].importances))]
    point, count = max(candidates, key=lambda c: accuracy(c[0], c[1], pilot, equal))
    mixes = _view_weights(n_views) if method.weighs_views else [equal]
    views = max(mixes, key=lambda mix: accuracy(point, count, pilot, mix))

    def best_of(svms: list[Classifier]) -> Classifier:
        return max(svms, key=lambda svm: accuracy(point, count, svm, views))

    classifiers = {
        name: best_of(search.caps(best_of(search.classifiers(name)))) for name in (SVM, CAPPED_SVM)
    }

    weights = tuple(grid[point, : method.n_weights].tolist())
    chosen = [(weight, search.weights) for weight in weights]
    chosen += [(svm.alpha, search.svm_alphas) for svm in classifiers.values()]
    edges = [value in (values[0], values[-1]) for value, values in chosen]
    edges += [count in (counts[0], counts[-1])] if method.selector else []
    fits = FitSummary.total([_summarise(rankings), FitSummary(0, 0.0, 0, len(edges), sum(edges))])
    return Selection(weights, count, views, classifiers, fits, sum(s.n_fits for s in scorers))


def assess(method: Selector, choice: Selection, split: Split, search: Candidates) -> FoldReport:
    """Select and fit on the training part as `choice` says, and score the test part."""
    importances, decisions = decide(method, choice, split, search)
    assessments = {
        name: Assessment.of(split.test.labels, decision, decision.estimator.capped_share_)
        for name, decision in decisions.items()
    }
    return FoldReport(choice, importances, assessments, decisions[SVM].fits)


def decide(
    method: Selector, choice: Selection, split: Split, search: Candidates
) -> tuple[np.ndarray, dict[str, Decision]]:
    """The features' importances, and what each classifier makes of the test subjects."""
    train, test = split.scaled()
    ranking = _rank(method, train, np.array([choice.weights]), search)
    subset = strongest(ranking.importances[0], choice.n_features)
    n_scores = train.clinical.shape[1] if method.uses_scores else 0
    # The scores form a kernel of their own, with a constant so that there is always an input.
    views = subset // (train.X.shape[1] // train.n_views)
    kernel_of = np.append(views, [train.n_views] * (n_scores + 1))

    def inputs(part: Subjects) -> np.ndarray:
        return np.column_stack([part.X[:, subset], part.clinical[:, :n_scores], part.labels * 0])

    fits, decisions = FitSummary.total([choice.fits, _summarise([ranking])]), {}
    for name, classifier in choice.classifiers.items():
        svm = MultiKernelSVC((*choice.view_weights, 1.0), kernel_of, *classifier)
        scores = class_scores(svm.fit(inputs(train), train.labels).decision_function(inputs(test)))
        decisions[name] = Decision(scores.argmax(axis=1), scores, fits, svm)
    return ranking.importances[0], decisions


def _own_importances(model: Any, train: Subjects) -> np.ndarray:
    """A classifier's own weights, or zeros if it has none for each of the inputs."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        # Only after steps that treat each column apart is a weight still one feature's.
        keeps_columns = all(isinstance(step, OneToOneFeatureMixin) for _, step in model.steps[:-1])
        model = model[-1] if keeps_columns else None
    weights = np.atleast_2d(getattr(model, "coef_", getattr(model, "feature_importances_", 0)))
    n_features = train.X.shape[1]
    if weights.shape[1] != n_features + train.clinical.shape[1]:
        return np.zeros(n_features)
    return np.linalg.norm(weights[:, :n_features], axis=0)


def _rank(method: Selector, train: Subjects, grid: np.ndarray, search: Candidates) -> Ranking:
    if method.selector is None:
        return Ranking.without_fits(np.full((1, train.X.shape[1]), float(method.uses_features)))
    return method.selector(training_data(train, search.one_hot), grid)


def training_data(subjects: Subjects, one_hot: bool) -> Training:
    indicators = np.eye(subjects.n_classes)[subjects.labels]
    label = indicators if one_hot else subjects.labels[:, None] + 1.0
    return Training(subjects.X, subjects.clinical, label, indicators, subjects.n_views)


def _feature_counts(method: Selector, search: Candidates, n_features: int) -> Sequence[int | None]:
    if method.selector is None:
        return [None]
    return sorted({min(count, n_features) for count in search.feature_counts})


def _view_weights(n_views: int) -> list[tuple[float, ...]]:
    """Equal weights, then each view four times or a quarter as heavy as the rest. The mean is 1."""
    mixes = np.vstack([np.ones(n_views), 1 + 3 * np.eye(n_views), 1 - 0.75 * np.eye(n_views)])
    return [tuple(mix) for mix in (mixes / mixes.mean(axis=1, keepdims=True)).tolist()]


def _summarise(rankings: Iterable[Ranking]) -> FitSummary:
    return FitSummary.total(
        FitSummary(len(gaps), float(gaps.max(initial=0)), int(np.sum(~converged)))
        for _, gaps, converged in rankings
    )
