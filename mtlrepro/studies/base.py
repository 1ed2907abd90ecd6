"""What both kinds of study do: compare methods, test the sites, and describe the final model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mtlrepro.datasets import account_of
from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.readers.report import listing
from mtlrepro.evaluation.comparisons import Estimate
from mtlrepro.evaluation.scaling import standardise
from mtlrepro.evaluation.stability import Stability, stability_selection
from mtlrepro.experiments.contrasts import estimate, samples
from mtlrepro.experiments.methods import Methods, named
from mtlrepro.experiments.runner import Experiment
from mtlrepro.models import MultiTaskRegressor
from mtlrepro.report import tables, wording
from mtlrepro.studies import answers, kept
from mtlrepro.studies.comparison import Comparison, compare
from mtlrepro.studies.final import final_estimator, fit_final, inputs_of, model_of
from mtlrepro.studies.held_out import N_FOLDS, SLOPE
from mtlrepro.studies.model_file import StudyModel

FINAL, SITE_ALONE = "Final model", "Site alone"
N_HALVES = 100
N_SHOWN = 15  # rows of a table of features


class BaseStudy(ABC):
    """Each part is computed when it is first asked for."""

    metric: ClassVar[str]  # what decides the conclusions
    measure: ClassVar[str]  # its name in the report, where it is in per cent and more is better
    guess: ClassVar[str]  # the method that knows nothing
    built_in: ClassVar[Mapping[str, Any]]

    def __init__(
        self,
        cohort: Cohort,
        methods: Methods = (),
        n_repeats: int = 2,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.given, self.cohort = cohort, kept.usable(cohort)
        self.has_sites = kept.has_sites(cohort)
        self.n_sites = pd.Series(cohort.sites).nunique() if self.has_sites else 0
        # Where each site is a fold, a repeat has the same folds, and would only feign certainty.
        self.n_repeats = 1 if 0 < self.n_sites <= N_FOLDS else n_repeats
        self.seed, self.n_jobs = seed, n_jobs
        self.final = final_estimator(self.cohort)
        ours = {FINAL: self.final, **self._rivals()}
        own = named(methods, self.built_in) if methods else {}
        self.methods = ours | {
            f"{name} (yours)" if name in ours else name: own[name] for name in own
        }

    @abstractmethod
    def _rivals(self) -> dict[str, Any]: ...

    @abstractmethod
    def _selector(self) -> tuple[MultiTaskRegressor, np.ndarray]:
        """The sparse model for stability selection, and its outcomes."""

    @abstractmethod
    def _in_per_cent(self, values: Any) -> Any:
        """The metric as the measure."""

    @property
    @abstractmethod
    def yardstick(self) -> tuple[str, str]:
        """The method that has no features, and what a sentence calls it."""

    @property
    @abstractmethod
    def held_out(self) -> Experiment:
        """Further tests on the folds of the first repeat. The final model's details come first."""

    @property
    def weights(self) -> pd.DataFrame:
        """The final model's, for one unit of each input, and then its intercept."""
        intercept = pd.DataFrame([self.model.fit.intercept], ["(intercept)"], self.model.outputs)
        is_used = stands_out(self.model.fit.coef * self.model.fit.scales)
        return pd.concat([self.model.weights.where(is_used.T, 0.0), intercept])

    @cached_property
    def comparison(self) -> Comparison:
        return self._compare(self.methods, by_site=True)

    @cached_property
    def sites_mixed(self) -> Comparison:
        return self._compare({FINAL: self.final, SITE_ALONE: SITE_ALONE}, by_site=False)

    @cached_property
    def fitted(self) -> Any:
        return fit_final(self.cohort)

    @cached_property
    def model(self) -> StudyModel:
        return model_of(self.fitted, self.cohort)

    @cached_property
    def stability(self) -> Stability:
        selector, Y = self._selector()
        X = self._within_sites(inputs_of(self.cohort))
        X, Y = standardise(X, X), self._within_sites(Y)
        return stability_selection(selector, X, Y, n_subsamples=N_HALVES, seed=self.seed)

    @property
    def scores(self) -> pd.DataFrame:
        """Every score, with the protocol that it was measured under."""
        parts = {"by site" if self.has_sites else "by subject": self.comparison.scores}
        parts |= {"by subject": self.sites_mixed.scores} if self.has_sites else {}
        parts["further tests"] = self.held_out.scores
        return pd.concat([part.assign(protocol=name) for name, part in parts.items()])

    def leads(self, against: str) -> pd.DataFrame:
        """Each other method's gain over one, in points of the measure, from `low` to `high`."""
        names = self.comparison.scores["method"].unique()
        gains = {name: self._gain(self.comparison, name, against)[:3] for name in names}
        leads = pd.DataFrame(gains, ["effect", "low", "high"]).T.rename_axis("method")
        return leads.drop(index=against)

    def feature_leads(self) -> pd.DataFrame:
        """The gains over the yardstick. A guess lies so far behind that it would hide the rest."""
        return self.leads(self.yardstick[0]).drop(index=self.guess, errors="ignore")

    def methods_table(self) -> pd.DataFrame:
        means = self._in_per_cent(self.comparison.summary(metric=self.metric)["mean"])
        leads = self.leads(FINAL).iterrows()
        behind = {name: _cell(*lead) for name, lead in leads}
        table = {
            f"{self._heading} (%)": means.map("{:.1f}".format).str.replace("-", "−"),
            "Lead over the final model": pd.Series(behind),
        }
        return pd.DataFrame(table, means.index.rename("Method"))

    def sites_table(self) -> pd.DataFrame:
        rows = {
            "Final model, at a new site": (self.comparison, FINAL),
            "Final model, at a site it knows": (self.sites_mixed, FINAL),
            "The site alone, at a site it knows": (self.sites_mixed, SITE_ALONE),
        }
        cells = {label: _cell(*self._level(*source)[:3]) for label, source in rows.items()}
        return pd.Series(cells).rename_axis("Test").to_frame(f"{self._heading} (%)")

    def stable_table(self) -> pd.DataFrame:
        """Every feature that passed, and the nearest of those that did not."""
        votes, passed = self.stability.votes, self.stability.selected
        votes = votes[votes > 0].nlargest(len(passed) + 3)
        columns = {
            "Feature": [self._name(column) for column in votes.index],
            "Chosen in": list(map(wording.percent, votes)),
            "Passed": np.where(votes.index.isin(passed), "yes", "no"),
        }
        return pd.DataFrame(columns)

    def weights_table(self) -> pd.DataFrame:
        """The inputs whose standard deviation moves the prediction most."""
        weights, spreads = self.weights[:-1].reset_index(drop=True), self.model.fit.scales
        sizes = weights.abs().max(axis="columns") * spreads
        rows = sizes[sizes > 0].nlargest(N_SHOWN).index
        table = weights.loc[rows].set_axis(pd.Index(map(self._name, rows), name="Input"))
        table.insert(0, "Its SD", spreads[rows], allow_duplicates=True)
        return table.map(wording.number)

    def files(self) -> dict[str, bytes]:
        """The model, and all its weights at full precision."""
        weights = tables.to_csv(tables.flatten(self.weights.rename_axis("input")))
        return {"model.json": self.model.to_json(), "all_weights.csv": weights.encode()}

    def facts(self) -> dict[str, Any]:
        """The conclusions and counts that the report's prose needs. Text is Markdown."""
        in_words, cohort, rivals = self.yardstick[1], self.cohort, self.leads(FINAL)
        further = self.held_out.scores
        slope = estimate(samples(further, method=FINAL, metric=SLOPE))
        left_out = account_of(self.given)["left_out"]
        return {
            "n_subjects": len(cohort.X),
            "n_features": cohort.X.shape[1],
            "n_sites": self.n_sites,
            "n_folds": samples(self.comparison.scores).index.get_level_values("fold").nunique(),
            "n_repeats": self.n_repeats,
            "n_halves": N_HALVES,
            "min_group": kept.MIN_GROUP,
            "version": version("mtlrepro"),
            "left_out": {why: wording.text(listing(names, 40)) for why, names in left_out.items()},
            "own_methods": wording.listing(
                map(wording.text, list(self.methods)[1 + len(self._rivals()) :])
            ),
            "level": answers.in_per_cent(self._level(self.comparison, FINAL)),
            "threshold": wording.percent(min(self.stability.threshold, 1)),
            "on_features": answers.on_features(self.feature_leads(), FINAL, in_words, self.measure),
            "on_skill": answers.on_skill(self._gain(self.comparison, FINAL, self.guess)),
            "on_rivals": answers.on_rivals(rivals),
            "is_beaten": bool((rivals["low"] > 0).any()),
            "on_sites": self._on_sites() if self.has_sites else "",
            "on_calibration": answers.on_calibration(slope),
            "on_stability": answers.on_stability(list(map(self._name, self.stability.selected))),
        }

    @property
    def _heading(self) -> str:
        return self.measure[0].upper() + self.measure[1:]

    def _compare(self, methods: Methods, by_site: bool) -> Comparison:
        settings: dict[str, Any] = {
            "n_repeats": self.n_repeats,
            "seed": self.seed,
            "n_jobs": self.n_jobs,
        }
        return compare(methods, self.cohort, n_folds=N_FOLDS, by_site=by_site, **settings)

    def _samples(self, comparison: Comparison, method: str) -> pd.Series:
        scores = comparison.experiment.scores_by_fold
        return self._in_per_cent(samples(scores, method=method, metric=self.metric))

    def _level(self, comparison: Comparison, method: str) -> Estimate:
        return estimate(self._samples(comparison, method))

    def _gain(self, comparison: Comparison, method: str, against: str) -> Estimate:
        return estimate(self._samples(comparison, method) - self._samples(comparison, against))

    def _on_sites(self) -> str:
        known, new = (self._level(each, FINAL) for each in (self.sites_mixed, self.comparison))
        site_alone = self._gain(self.sites_mixed, SITE_ALONE, self.guess)
        return answers.on_sites(known.effect - new.effect, site_alone, self.measure)

    def _within_sites(self, values: np.ndarray) -> np.ndarray:
        """Less each large site's mean, so that no feature is stable for telling the sites apart."""
        if self.cohort.sites is None:
            return values
        sites = self.cohort.sites.factorize()[0]
        sites = np.where(np.bincount(sites)[sites] >= kept.MIN_GROUP, sites, -1)
        return values - pd.DataFrame(values).groupby(sites).transform("mean").to_numpy()

    def _name(self, column: int) -> str:
        name = self.model.inputs[column]
        label = self.cohort.labels.get(name, "")
        return name if label in name else f"{name} ({label})"


def stands_out(effects: np.ndarray) -> np.ndarray:
    """Which weights of standardised inputs are more than rounding error."""
    return np.abs(effects) > 1e-9 * np.abs(effects).max()


def _cell(effect: float, low: float, high: float) -> str:
    return wording.interval(effect, low, high, decimals=1, named=False)
