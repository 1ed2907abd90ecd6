"""Paired differences between saved scores, with the interval that their sampling calls for."""

from collections.abc import Sequence

import pandas as pd

from mtlrepro.evaluation.comparisons import Estimate, mean_interval
from mtlrepro.papers.claims import Verdict


def estimate(differences: pd.Series, scores: pd.DataFrame) -> Estimate:
    """Estimate a mean difference among `scores`, allowing for their smallest training share."""
    share = scores["train_share"].min()
    overlapping = (scores["resampled"] == "splits").any()
    # Two models that both predict the mean differ by rounding error, which is no finding.
    return mean_interval(differences.round(10), (1 - share) / share if overlapping else 0.0)


def gains(
    scores: pd.DataFrame, by: Sequence[str], *, of: str = "cFSGL", over: str = "Lasso"
) -> pd.DataFrame:
    """Tabulate by how much one method lowers another's nMSE, in each group of scores."""
    metric = "visit nMSE" if "visit" in by else "nMSE"
    rows = []
    for key, group in scores[scores["metric"] == metric].groupby(list(by), sort=False):
        values = group.pivot(index="repeat", columns="method", values="value")
        verdict = Verdict.above(estimate(values[over] - values[of], group))
        findings = {
            "supported": f"{of} ahead",
            "contradicted": f"{over} ahead",
            "inconclusive": "no clear difference",
            "not testable here": "undefined",
        }
        interval = {"gain": verdict.effect, "low": verdict.low, "high": verdict.high}
        finding = findings.get(verdict.status, verdict.status)
        rows.append(dict(zip(by, key, strict=True)) | interval | {"finding": finding})
    table, numbers = pd.DataFrame(rows), ["gain", "low", "high"]
    table[numbers] = table[numbers].round(3) + 0.0  # adding zero turns -0.0 into 0.0
    return table
