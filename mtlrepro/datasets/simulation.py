"""What the two simulators share: checks of their settings, and names for their subjects."""

import math
from numbers import Integral, Real

import pandas as pd
import psutil

# A simulator holds up to this many arrays the size of X at once.
WORKING_COPIES = 4


def check_count(name: str, value: int, low: int, high: float = math.inf) -> None:
    if not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    check_range(name, value, low, high)


def check_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and low <= value <= high):
        allowed = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        raise ValueError(f"{name} must be {allowed}, not {value!r}.")


def check_memory(n_rows: int, n_columns: int) -> None:
    needed = WORKING_COPIES * 8 * int(n_rows) * int(n_columns)
    free = psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"A simulation of {n_rows:,} × {n_columns:,} numbers needs about {needed / 1e9:,.1f} GB"
            f" of memory, and {free / 1e9:,.1f} GB is free. Ask for fewer subjects or features."
        )


def subject_index(n_subjects: int) -> pd.Index:
    return pd.RangeIndex(1, n_subjects + 1, name="subject")
