"""Time each solver at the loosest tolerance that brings it within 1e-6 of the optimum."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

OURS = "mtlrepro"
ACCURACY = 1e-6
EXACT = 1e-10  # the certified gap of the optimum that errors are measured from
TOLERANCES = np.logspace(-1, -14, 27)

Entrant = Callable[[float], Any]


class Timed(NamedTuple):
    """An answer and its time. A solver in another process returns this, to leave out its start."""

    answer: Any
    seconds: float


def timed(work: Callable[[], Any]) -> Timed:
    start = time.perf_counter()
    answer = work()
    return answer if isinstance(answer, Timed) else Timed(answer, time.perf_counter() - start)


def best_time(work: Callable[[], Any], first: float, budget: float = 0.5) -> float:
    """The best of up to five runs, or of as many as fit in `budget` seconds."""
    return min([first, *(timed(work).seconds for _ in range(min(4, int(budget / first))))])


def race(
    solvers: Mapping[str, Entrant], error: Callable[[Any], float], are_warm: bool = False
) -> pd.DataFrame:
    """One row for each solver and tolerance tried, on one thread.

    A peer retires once it is slower than another peer that has already reached the accuracy.
    """
    rows, to_beat = [], np.inf
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for method, solver in solvers.items():
            if not are_warm:
                solver(TOLERANCES[0])  # compile, and fill the caches
            runs = list(_tighten(solver, error, to_beat))
            rows += [{"method": method, **run} for run in runs]
            if method != OURS:
                to_beat = min([to_beat, *(r["seconds"] for r in runs if r["error"] <= ACCURACY)])
    return pd.DataFrame(rows)


def _tighten(
    solver: Entrant, error: Callable[[Any], float], to_beat: float
) -> Iterator[dict[str, float]]:
    """Tighten tenfold until the accuracy is reached, then try the tolerance in between."""

    def run(tol: float) -> dict[str, float]:
        answer, seconds = timed(lambda: solver(tol))
        reached = error(answer)
        if reached <= ACCURACY or seconds > to_beat:  # no peer retires for one unlucky run
            seconds = best_time(lambda: solver(tol), seconds)
        return {"tol": tol, "seconds": seconds, "error": reached}

    for k in range(0, len(TOLERANCES), 2):
        yield (last := run(TOLERANCES[k]))
        if last["error"] <= ACCURACY and k > 0:
            yield run(TOLERANCES[k - 1])
        if last["error"] <= ACCURACY or last["seconds"] > to_beat:
            return
