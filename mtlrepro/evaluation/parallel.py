"""One map for every experiment: on this machine's cores, or on a Dask cluster."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mtlrepro.evaluation import cache

JOBS_PER_WORKER = 4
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
    calls: list[Callable[[], tuple[Any, Outcome]]] = [
        partial(_run, key, function, job) for key, job in distinct.items() if key not in done
    ]
    if calls:
        address = os.environ.get("MTLREPRO_SCHEDULER")
        finished = _on_cluster(calls, address) if address else _on_this_machine(calls, n_jobs)
        progress = tqdm(desc=description, total=len(distinct), initial=len(done), leave=False)
        with progress, closing(finished):
            for key, outcome in finished:
                done[key] = outcome
                if cached:
                    cache.write(key, outcome)
                progress.update()
    return _unpack([done[key] for key in keys])


def require_memory(bytes_per_job: float, n_jobs: int | None) -> None:
    """Refuse work that cannot fit in this machine's memory, before any of it starts."""
    # A cluster spreads the jobs, but their inputs and results still pass through this process.
    n_workers = 1 if os.environ.get("MTLREPRO_SCHEDULER") else effective_n_jobs(n_jobs)
    needed, available = bytes_per_job * n_workers, psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"This needs about {needed / 1e9:,.1f} GB with n_jobs={n_workers}, and "
            f"{available / 1e9:,.1f} GB is free. Use fewer jobs, repeats, penalties or features."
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


def _on_this_machine(calls: list[Callable[[], T]], n_jobs: int | None) -> Generator[T]:
    return Parallel(
        n_jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,  # memory mapping would copy private rows to a temporary folder
        initializer=_end_with,
        initargs=(os.getpid(),),
    )(delayed(call)() for call in calls)


def _end_with(parent: int) -> None:
    """joblib's workers would outlive a parent that is killed, and keep their memory."""

    def watch() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(calls: list[Callable[[], T]], address: str) -> Generator[T]:
    """Not through joblib, which counts the workers once and so leaves late ones idle."""
    if not find_spec("distributed"):
        raise ValueError('A cluster needs Dask: pip install "dask[distributed]"')
    from distributed import Client, as_completed

    with Client(address) as client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr, flush=True)
            client.wait_for_workers(1)
        running = as_completed()
        for call in calls:
            # The scheduler holds each job's data, so a lost worker loses none, and we send few.
            running.add(client.submit(call, pure=False))
            if running.count() >= JOBS_PER_WORKER * len(client.nthreads()):
                yield next(running).result()
        yield from (future.result() for future in running)
