"""One map for every experiment: on this machine's cores, or on a Dask cluster."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from mtlrepro.memory import check_memory

JOBS_PER_WORKER = 4
T = TypeVar("T")
Complaint = tuple[str, type[Warning]]

# joblib replaces a worker that has grown, as one does that compiles. No job is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


def parallel_map(
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    description: str,
) -> list[T]:
    """Return `[function(*job) for job in jobs]`, with the same numbers for any `n_jobs`."""
    calls = [partial(with_warnings, function, *job) for job in jobs]
    done = dict(as_finished(calls, n_jobs, description))
    warn_again(complaint for _, complaints in done.values() for complaint in complaints)
    return [done[place][0] for place in range(len(jobs))]


def as_finished(
    calls: Sequence[Callable[[], T]], n_jobs: int | None, description: str
) -> Iterator[tuple[int, T]]:
    """Yield each call's place and its result, as soon as there is one."""
    if not calls:
        return
    placed = [partial(_run, place, call) for place, call in enumerate(calls)]
    address = os.environ.get("MTLREPRO_SCHEDULER")
    finished = _on_cluster(placed, address) if address else _on_this_machine(placed, n_jobs)
    # A bar is for a terminal. A build's kernel cannot see the user's, and is told.
    is_watched = sys.stderr.isatty() or os.environ.get("MTLREPRO_PROGRESS")
    with closing(finished):
        yield from tqdm(finished, description, len(calls), leave=False, disable=not is_watched)


def with_warnings(function: Callable[..., T], *arguments: Any) -> tuple[T, list[Complaint]]:
    """Return a call's value and its warnings, which a worker cannot show."""
    with warnings.catch_warnings(record=True) as caught:
        value = function(*arguments)
    return value, list(dict.fromkeys((str(w.message), w.category) for w in caught))


def warn_again(complaints: Iterable[Complaint]) -> None:
    for message, category in dict.fromkeys(complaints):
        warnings.warn(message, category, stacklevel=3)


def require_memory(bytes_per_job: float, n_jobs: int | None) -> None:
    """Refuse jobs that cannot fit in memory side by side."""
    # A cluster spreads the jobs, but their inputs and results still pass through this process.
    n_workers = 1 if os.environ.get("MTLREPRO_SCHEDULER") else effective_n_jobs(n_jobs)
    advice = f"Use fewer repeats, penalties, features or jobs (n_jobs is {n_workers})."
    check_memory(bytes_per_job * n_workers, advice)


def _run(place: int, call: Callable[[], T]) -> tuple[int, T]:
    # One thread, also in a serial run: BLAS sums in an order that depends on the thread count.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return place, call()


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small fit, and only an import brings a new one."""
    return ThreadpoolController()


def _on_this_machine(calls: Sequence[Callable[[], T]], n_jobs: int | None) -> Generator[T]:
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


def _on_cluster(calls: Sequence[Callable[[], T]], address: str) -> Generator[T]:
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
