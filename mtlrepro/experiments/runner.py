"""Run jobs through the cache and the workers, and gather their scores in one tidy frame."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import pandas as pd

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.parallel import Complaint, as_finished, warn_again, with_warnings
from mtlrepro.experiments import cache
from mtlrepro.experiments.fingerprints import Parcel
from mtlrepro.experiments.out_of_fold import by_fold


class Job(NamedTuple):
    """Named methods on one sample, such as one split. `labels` become columns of the scores."""

    labels: dict[str, Any]
    methods: Mapping[str, Any]
    arguments: tuple[Any, ...]


class Outcome(NamedTuple):
    """What one method did in one job. It is cached, so it holds nothing about a single subject."""

    scores: list[dict[str, Any]]
    fits: FitSummary = FitSummary()
    details: Any = None


class _Entry(NamedTuple):
    outcome: Outcome
    complaints: list[Complaint]
    seconds: float


@dataclass(frozen=True, repr=False)
class Experiment:
    """A finished experiment.

    Attributes
    ----------
    scores : DataFrame
        One row for each number.
    fits : FitSummary
    seconds : float
        The processor time that the fits took, also if they now came from the cache.
    details : list
        For each job and method, its labels and the details of its outcome.
    """

    scores: pd.DataFrame
    fits: FitSummary
    seconds: float = 0.0
    details: list[tuple[dict[str, Any], Any]] = field(default_factory=list)

    @cached_property
    def scores_by_fold(self) -> pd.DataFrame:
        """The scores with a row for each fold."""
        return by_fold(self.scores)

    def where(self, query: str) -> Self:
        """The experiment with only the scores that meet a pandas query."""
        return replace(self, scores=self.scores.query(query).reset_index(drop=True))

    def facts(self) -> dict[str, float]:
        """What a page says of the fits, and the share of the leading metric that is undefined."""
        metrics = self.scores["metric"]
        undefined = float(self.scores["value"][metrics == metrics.iloc[0]].isna().mean())
        cost = {"fit_seconds": self.seconds} if self.seconds else {}
        return self.fits.facts() | {"undefined_share": undefined} | cost


Evaluate = Callable[..., Iterator[Outcome]]


def run_jobs(
    evaluate: Evaluate, jobs: Sequence[Job], *, n_jobs: int | None, description: str
) -> Experiment:
    """Call `evaluate(methods, *job.arguments)`, which yields an outcome for each method in turn.

    Outcomes are cached by method as they arrive: a stopped run resumes, and a new method is all
    that is fitted. So `evaluate` must depend on its arguments alone.
    """
    if not jobs:
        raise ValueError("There is nothing to run: a list of cohorts or settings is empty.")
    methods = {id(method): method for job in jobs for method in job.methods.values()}
    parcels = {identity: Parcel(method) for identity, method in methods.items()}
    wanted, entries, calls, awaited = [], dict[str, Any](), [], []
    samples = cache.keys_of(evaluate, [job.arguments for job in jobs])
    for job, sample in zip(jobs, samples, strict=True):
        missing = {}
        for name, method in job.methods.items():
            key = f"{sample}-{parcels[id(method)].fingerprint}"
            wanted.append((job.labels | {"method": name}, key))
            if key not in entries and not entries.setdefault(key, cache.read(key)):
                missing[key] = parcels[id(method)]
        if missing:
            calls.append(partial(_entries, evaluate, list(missing.values()), job.arguments))
            awaited.append(list(missing))
    for place, finished in as_finished(calls, n_jobs, description):
        for key, entry in zip(awaited[place], finished, strict=True):
            entries[key] = entry
            cache.write(key, entry)
    warn_again(complaint for entry in entries.values() for complaint in entry.complaints)
    outcomes = [(labels, entries[key].outcome) for labels, key in wanted]
    return Experiment(
        pd.DataFrame([labels | score for labels, outcome in outcomes for score in outcome.scores]),
        FitSummary.total(entry.outcome.fits for entry in entries.values()),
        round(sum(entry.seconds for entry in entries.values()), 1),
        [(labels, outcome.details) for labels, outcome in outcomes],
    )


def _entries(evaluate: Evaluate, parcels: list[Any], arguments: tuple[Any, ...]) -> list[_Entry]:
    methods = [each.method if isinstance(each, Parcel) else each for each in parcels]
    outcomes, entries = evaluate(methods, *arguments), []
    for _ in methods:
        started = time.process_time()
        outcome, complaints = with_warnings(next, outcomes)
        entries.append(_Entry(outcome, complaints, time.process_time() - started))
    return entries
