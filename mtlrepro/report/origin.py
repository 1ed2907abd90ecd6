"""Where a number comes from: a paper, a simulator or a named real cohort."""

from collections.abc import Sequence

from mtlrepro.datasets.cohort import Cohort

PRINTED = "printed in the paper"
SIMULATED = "simulated"
NOT_REAL = ("simulated", "invented")
# Marks the outputs that may stay in a notebook that ran on a private cohort.
SHAREABLE = {"mtlrepro": {"shareable": True}}

Origin = str | Cohort | Sequence[str | Cohort]


def origin_label(origin: Origin) -> str:
    """Say where numbers come from, as in "simulated (sim-mmse); real cohort pbc"."""
    sources = [origin] if isinstance(origin, str | Cohort) else origin
    cohorts = [source for source in sources if isinstance(source, Cohort)]
    simulated = list(dict.fromkeys(c.name for c in cohorts if c.origin in NOT_REAL))
    real = list(dict.fromkeys(c.name for c in cohorts if c.origin not in NOT_REAL))
    parts = [source for source in sources if isinstance(source, str)]
    if simulated:
        parts.append(f"{SIMULATED} ({', '.join(simulated)})")
    if real:
        parts.append(f"real cohort{'s' * (len(real) > 1)} {', '.join(real)}")
    if not parts:
        raise ValueError("Every table and figure needs an origin: a cohort, PRINTED or SIMULATED")
    return "; ".join(parts)
