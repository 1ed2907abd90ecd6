"""The paper's own experiments, each under both protocols."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from mtlrepro.datasets.cohort import BASELINE, Cohort
from mtlrepro.papers.wang.protocol import PROTOCOLS, Condition
from mtlrepro.papers.wang.runner import Plan, Run, Trial, run


def table1(cohorts: Sequence[Cohort], plan: Plan) -> Run:
    """Predict the follow-up scores from the features and the baseline score."""
    return run(under_both_protocols(cohorts, {}, baseline_as="feature"), plan, "Table I")


def table3(cohorts: Sequence[Cohort], plan: Plan) -> Run:
    """Predict every score, the baseline too, from the features alone; tune by each metric."""
    return run(under_both_protocols(cohorts, {}), plan, "Features alone")


def table2(cohorts: Sequence[Cohort], plan: Plan) -> Run:
    """The part of Table III's experiment that is tuned by nMSE."""
    return tuned_by_nmse(table3(cohorts, plan))


def fig3(cohorts: Sequence[Cohort], counts: Sequence[int], plan: Plan) -> Run:
    """Gather the first repeats of Table II's experiment, for each count up to the plan's."""
    scores, fits = table2(cohorts, plan)
    counts = sorted({count for count in counts if count < plan.n_repeats} | {plan.n_repeats})
    sets = [scores[scores["repeat"] < count].assign(n_repeats=count) for count in counts]
    return Run(pd.concat(sets, ignore_index=True), fits)


def fig4_5(cohorts: Sequence[Cohort], shares: Sequence[float], plan: Plan) -> Run:
    """Vary the share of subjects that the models are trained on."""
    trials = [
        trial
        for share in sorted(set(shares))
        for trial in under_both_protocols(cohorts, {}, train_share=share)
    ]
    return tuned_by_nmse(run(trials, plan, "Training shares"))


def fig6(cohort: Cohort, plan: Plan) -> Run:
    """Fit the first two visits together, then the first three, and so on."""
    n_visits = len(visits_of(cohort))
    trials = [
        trial
        for n in range(min(2, n_visits), n_visits + 1)
        for trial in under_both_protocols(
            [cohort], {"n_tasks": n}, n_tasks=n if n < n_visits else None
        )
    ]
    return tuned_by_nmse(run(trials, plan, "Numbers of tasks"))


def prefer(cohorts: Sequence[Cohort], target: str) -> list[Cohort]:
    """Keep the cohort with the score that an exhibit calls for or, failing that, the first."""
    return [next((cohort for cohort in cohorts if cohort.target == target), cohorts[0])]


def visits_of(cohort: Cohort) -> list[str]:
    return [BASELINE] * (cohort.baseline is not None) + [str(visit) for visit in cohort.Y.columns]


def under_both_protocols(
    cohorts: Sequence[Cohort], labels: dict[str, Any], **settings: Any
) -> Iterator[Trial]:
    for cohort in cohorts:
        for name, protocol in PROTOCOLS.items():
            yield Trial(cohort, Condition(protocol, **settings), {"protocol": name} | labels)


def tuned_by_nmse(result: Run) -> Run:
    return Run(result.scores.query("tuning == 'nMSE'").reset_index(drop=True), result.fits)
