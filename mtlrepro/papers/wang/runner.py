"""Repeat a list of trials, and gather their scores in one tidy frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.parallel import parallel_map, require_memory
from mtlrepro.papers.wang.problem import Problem, Simulation
from mtlrepro.papers.wang.protocol import N_FOLDS, Condition, Grid
from mtlrepro.papers.wang.split import evaluate_split

BYTES_PER_REPEAT = 100_000  # of scores, while they are gathered


@dataclass(frozen=True)
class Plan:
    """How often to repeat an experiment, how fine a grid to tune on, and on how many cores."""

    n_repeats: int = 20
    seed: int = 0
    n_scales: int = 20
    n_ratios: int = 9
    n_jobs: int | None = None

    @property
    def grid(self) -> Grid:
        return Grid(self.n_scales, self.n_ratios)


class Trial(NamedTuple):
    """A condition on a cohort or a simulator, and the columns that tell its scores apart."""

    source: Cohort | Simulation
    condition: Condition
    labels: dict[str, Any]


class Run(NamedTuple):
    """An experiment's scores, one number to a row, and the fits behind them."""

    scores: pd.DataFrame
    fits: FitSummary

    def facts(self) -> dict[str, float]:
        overall = self.scores.query("metric == 'nMSE'")["value"]
        return self.fits.facts() | {"undefined_share": overall.isna().sum() / max(len(overall), 1)}


def run(trials: Iterable[Trial], plan: Plan, description: str) -> Run:
    """Evaluate each trial on `plan.n_repeats` splits of its cohort, or draws of its simulator."""
    if not (trials := list(trials)):
        raise ValueError("There is nothing to run: a list of cohorts or settings is empty.")
    problems = [Problem.of(s, c.baseline_as) if isinstance(s, Cohort) else s for s, c, _ in trials]
    check_memory(problems, plan)
    cells = [(i, repeat) for i in range(len(trials)) for repeat in range(plan.n_repeats)]
    jobs = [(problems[i], trials[i].condition, plan.grid, plan.seed, repeat) for i, repeat in cells]
    outcomes = parallel_map(evaluate_split, jobs, n_jobs=plan.n_jobs, description=description)
    fits = FitSummary.total(outcome.fits for outcome in outcomes)
    if not fits.n_fits:
        raise ValueError(
            f"Too few subjects: a split needs {2 * N_FOLDS} to train on, and two training scores "
            f"for every visit in each of its {N_FOLDS} folds."
        )
    labels = pd.DataFrame([_labels(trials[i]) | {"repeat": repeat} for i, repeat in cells])
    scores = pd.DataFrame([score for outcome in outcomes for score in outcome.scores])
    labels = labels.loc[labels.index.repeat([len(outcome.scores) for outcome in outcomes])]
    return Run(pd.concat([labels.reset_index(drop=True), scores], axis="columns"), fits)


def check_memory(problems: Sequence[Problem | Simulation], plan: Plan) -> None:
    require_memory(BYTES_PER_REPEAT * plan.n_repeats * len(problems), 1)
    require_memory(max(_bytes_needed(*problem.shape, plan) for problem in problems), plan.n_jobs)


def _labels(trial: Trial) -> dict[str, Any]:
    return {
        "cohort": trial.source.name,
        **trial.labels,
        "train_share": trial.condition.train_share,
        "resampled": "splits" if isinstance(trial.source, Cohort) else "cohorts",
    }


def _bytes_needed(n_subjects: int, n_features: int, n_tasks: int, plan: Plan) -> float:
    """Each fold keeps its rows and a few factorisations per task; one path is held at a time."""
    per_fold = n_features * (2 * n_subjects + 3 * n_tasks * min(n_subjects, n_features))
    path = plan.n_scales * plan.n_ratios * n_tasks * (n_subjects + n_features)
    return 8 * ((N_FOLDS + 1) * per_fold + path)
