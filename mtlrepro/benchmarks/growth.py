"""How time and memory grow with ten times the subjects, features or tasks."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

from mtlrepro.benchmarks.race import best_time, timed

FEW_SUBJECTS = 60
BUDGET = 2.0  # seconds for more runs, since the first at a new size also waits for fresh memory


class Size(NamedTuple):
    subjects: int
    features: int
    tasks: int

    def __str__(self) -> str:
        return "{:,} subjects, {:,} features and {} tasks".format(*self)


class Work(NamedTuple):
    """What is timed. Its memory is measured too, or else that of a `part` of it."""

    name: str
    run: Callable[[], Any]
    part: Callable[[], Any] | None = None


def measure_growth(
    works: Callable[[Size, int], Iterator[Work]], base: Size, seed: int
) -> pd.DataFrame:
    """Seconds and peak bytes of each work, at this size and with ten times each dimension."""
    sizes = {"base": base} | {k: base._replace(**{k: 10 * n}) for k, n in base._asdict().items()}
    rows = []
    with threadpool_limits(1):
        # Compile, or load the kernels. Wide data has some of its own.
        for size in (base, sizes["features"]._replace(subjects=FEW_SUBJECTS)):
            for work in works(size, seed):
                work.run()
        for grown, size in sizes.items():
            for name, run, part in works(size, seed):
                seconds = best_time(run, timed(run).seconds, BUDGET)
                rows.append((name, grown, seconds, _peak_bytes(part or run)))
    return pd.DataFrame(rows, columns=["work", "grown", "seconds", "bytes"])


def growth_tables(growth: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The "time" and the "memory" at the base size, and then as multiples of that."""
    table = partial(_multiples, growth)
    return {"time": table("seconds", "ms", 1e-3), "memory": table("bytes", "MB", 1e6)}


def _multiples(growth: pd.DataFrame, measure: str, unit: str, per_unit: float) -> pd.DataFrame:
    table = growth.pivot_table(measure, "work", "grown", sort=False)
    base = table.pop("base")
    multiples = table.div(base, axis="index").map("{:.1f}×".format).add_prefix("10× ")
    return pd.concat([(base / per_unit).map("{:,.1f}".format).rename(unit), multiples], axis=1)


def _peak_bytes(work: Callable[[], Any]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
