"""Table 1 as Lei et al. print it, and whether its columns can hold together."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

from mtlrepro.datasets.simulated_diagnosis import PPMI_CLASSES

ROUNDING = 0.005  # the table has two decimals


def printed_table() -> pd.DataFrame:
    """ACC, SEN, SPEC and AUC on PPMI, in per cent, indexed by method and classifier."""
    with (files(__package__) / "printed.csv").open() as file:
        return pd.read_csv(file, index_col=["method", "classifier"])


def specificity_limits() -> pd.DataFrame:
    """Each printed row with the range of SPEC that its ACC and SEN allow, and its excess."""
    table, sizes = printed_table().drop(columns="AUC"), list(PPMI_CLASSES.values())
    table[["lowest", "highest"]] = [
        specificity_range(sizes, row.ACC, row.SEN) for row in table.itertuples()
    ]
    possible = table["SPEC"].between(table["lowest"] - ROUNDING, table["highest"] + ROUNDING)
    return table.assign(excess=table["SPEC"] - table["highest"], possible=possible)


def specificity_range(
    class_sizes: Sequence[int], accuracy: float, sensitivity: float
) -> tuple[float, float]:
    """The least and greatest macro SPEC of any confusion matrix with this ACC and macro SEN.

    All three are linear in the matrix's cells, so this is a pair of linear programmes. The cells
    need not be whole numbers, which can only widen the range.
    """
    sizes, k = np.array(class_sizes), len(class_sizes)
    hits, n = np.eye(k), sizes.sum()
    rates = 100 * np.array([hits / n, hits / (k * sizes)]).reshape(2, -1)
    printed = np.array([accuracy, sensitivity])
    constraints = [
        LinearConstraint(np.kron(hits, np.ones(k)), sizes, sizes),
        LinearConstraint(rates, printed - ROUNDING, printed + ROUNDING),
    ]
    false_alarms = 100 * ((1 - hits) / (k * (n - sizes))).ravel()
    most, fewest = (milp(sign * false_alarms, constraints=constraints) for sign in (-1, 1))
    if not most.success:
        raise ValueError(f"No confusion matrix has ACC {accuracy} and SEN {sensitivity}.")
    return 100 + most.fun, 100 - fewest.fun
