"""A paper's claims, and the rules that turn an interval into a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import isnan, nan
from typing import Any, Generic, Literal, TypeVar

from mtlrepro.evaluation.comparisons import Estimate

Status = Literal[
    "supported", "contradicted", "inconclusive", "not testable here", "too few repeats"
]
Evidence = TypeVar("Evidence")

MIN_REPEATS = 5
_WORST_FIRST = ("contradicted", "not testable here", "too few repeats", "inconclusive", "supported")


@dataclass(frozen=True)
class Verdict:
    """What the results say of a claim: an effect, its 95% interval, and `n` repeats behind it."""

    status: Status
    effect: float = nan
    low: float = nan
    high: float = nan
    n: int = 0
    note: str = ""

    @classmethod
    def above(cls, estimate: Estimate, threshold: float = 0.0, note: str = "") -> "Verdict":
        """Judge the claim that the effect exceeds `threshold`."""
        return cls._judge(estimate, estimate.low > threshold, estimate.high < threshold, note)

    @classmethod
    def below(cls, estimate: Estimate, threshold: float = 0.0, note: str = "") -> "Verdict":
        """Judge the claim that the effect is less than `threshold`."""
        return cls._judge(estimate, estimate.high < threshold, estimate.low > threshold, note)

    @classmethod
    def within(cls, estimate: Estimate, margin: float, note: str = "") -> "Verdict":
        """Judge the claim that the effect is no further than `margin` from zero."""
        inside = -margin <= estimate.low and estimate.high <= margin
        return cls._judge(estimate, inside, estimate.low > margin or estimate.high < -margin, note)

    @classmethod
    def untestable(cls, reason: str) -> "Verdict":
        return cls("not testable here", note=reason)

    @staticmethod
    def all_of(parts: Iterable["Verdict"]) -> "Verdict":
        """Judge a claim that needs all its parts: return the one that fares worst."""
        return min(parts, key=lambda part: (_WORST_FIRST.index(part.status), part.effect))

    @classmethod
    def _judge(cls, estimate: Estimate, holds: bool, fails: bool, note: str) -> "Verdict":
        if estimate.n == 0:
            return cls.untestable("the scores that it needs are undefined")
        if estimate.n < MIN_REPEATS or isnan(estimate.low):
            return cls("too few repeats", estimate.effect, n=estimate.n, note=note)
        status: Status = "supported" if holds else "contradicted" if fails else "inconclusive"
        return cls(status, *estimate, note)


@dataclass(frozen=True)
class Claim(Generic[Evidence]):
    """A statement of a paper, the contrast that tests it, and that test as a function."""

    number: int
    statement: str
    contrast: str
    judge: Callable[[Evidence], Verdict]

    def row(self, evidence: Evidence, *, cohort: str, protocol: str) -> dict[str, Any]:
        """Judge the claim, and return its row of the scorecard."""
        verdict = self.judge(evidence)
        return {
            "claim": self.number,
            "statement": self.statement,
            "contrast": self.contrast,
            "cohort": cohort,
            "protocol": protocol,
            "verdict": verdict.status,
            "effect": verdict.effect,
            "low": verdict.low,
            "high": verdict.high,
            "n": verdict.n,
            "note": verdict.note,
        }
