"""One map for every experiment: on this machine's cores, or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mtlrepro.evaluation import cache

T = TypeVar("T")
Outcome = tuple[Any, list[tuple[str, type[Warning]]]]


def parallel_map(
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    description: str,
    cached: bool = True,
) -> list[T]:
    """Return `[function(*job) for job in jobs]`, with the same numbers for any `n_jobs`.

    Each result is cached as it arrives, so a stopped run resumes. A cached function must
    therefore depend on its arguments alone, and return nothing about a single subject.
    Its warnings are raised again here, also when the answer comes from the cache.
    """
    keys: Sequence[Any] = (
        [cache.entry_for(function, job) for job in jobs] if cached else range(len(jobs))
    )
    distinct = dict(zip(keys, jobs, strict=True))
    done = {key: outcome for key in distinct if cached and (outcome := cache.read(key))}
    calls = [delayed(_run)(key, function, job) for key, job in distinct.items() if key not in done]
    if calls:
        progress = tqdm(desc=description, total=len(distinct), initial=len(done), leave=False)
        with progress, _workers(n_jobs) as parallel:
            for key, outcome in parallel(calls):
                done[key] = outcome
                if cached:
                    cache.write(key, outcome)
                progress.update()
    return _unpack([done[key] for key in keys])


def require_memory(bytes_per_job: float, n_jobs: int | None) -> None:
    """Refuse work that cannot fit in this machine's memory, before any of it starts."""
    n_workers = effective_n_jobs(n_jobs)
    needed, available = bytes_per_job * n_workers, psutil.virtual_memory().available
    if needed > available and not os.environ.get("MTLREPRO_SCHEDULER"):
        raise MemoryError(
            f"This needs about {needed / 1e9:,.1f} GB with n_jobs={n_workers}, and "
            f"{available / 1e9:,.1f} GB is free. Use fewer jobs, features or subjects."
        )


def _run(key: Any, function: Callable[..., Any], job: tuple[Any, ...]) -> tuple[Any, Outcome]:
    # One thread, also in a serial run: BLAS sums in an order that depends on the thread count.
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        value = function(*job)
    return key, (value, list(dict.fromkeys((str(w.message), w.category) for w in caught)))


def _unpack(outcomes: list[Outcome]) -> list[Any]:
    for message, category in dict.fromkeys(w for _, caught in outcomes for w in caught):
        warnings.warn(message, category, stacklevel=3)
    return [value for value, _ in outcomes]


@contextmanager
def _workers(n_jobs: int | None) -> Iterator[Parallel]:
    # No memory mapping, which would copy private rows to a temporary folder.
    options = {"return_as": "generator_unordered", "batch_size": 1, "max_nbytes": None}
    if address := os.environ.get("MTLREPRO_SCHEDULER"):
        from distributed import Client

        # A job travels as a tuple, which joblib does not scatter: a lost worker loses no input.
        with Client(address), parallel_config(backend="dask"):
            yield Parallel(n_jobs=-1, pre_dispatch="4*n_jobs", **options)
    else:
        yield Parallel(n_jobs=n_jobs, **options)
