import os
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mtlrepro.evaluation.parallel import parallel_map, require_memory


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_job_has_one_thread(n_jobs):
    def most_threads():
        np.ones((2, 2)) @ np.ones(2)
        return max(library["num_threads"] for library in threadpool_info())

    with threadpool_limits(2):
        assert parallel_map(most_threads, [()], n_jobs=n_jobs, description="") == [1]


def test_a_library_imported_between_jobs_has_one_thread_too():
    code = """
from threadpoolctl import threadpool_info, threadpool_limits
from mtlrepro.evaluation.parallel import parallel_map
before = parallel_map(threadpool_info, [()], n_jobs=1, description="")[0]
import sklearn.ensemble
with threadpool_limits(2):
    after = parallel_map(threadpool_info, [()], n_jobs=1, description="")[0]
assert len(after) > len(before) and {pool["num_threads"] for pool in after} == {1}"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_workers_warning_reaches_the_user_once():
    def complain(value):
        warnings.warn("the fit stopped early", RuntimeWarning, stacklevel=1)
        return value

    with pytest.warns(RuntimeWarning, match="stopped early") as caught:
        assert parallel_map(complain, [(1,), (2,)], n_jobs=2, description="") == [1, 2]
    assert len(caught) == 1


def test_a_log_gets_no_progress_bar(capfd):
    parallel_map(abs, [(1,), (2,)], n_jobs=1, description="Working")
    assert capfd.readouterr().err == ""


def test_work_that_cannot_fit_is_refused():
    require_memory(1e6, 2)
    with pytest.raises(MemoryError, match=r"2,000,000\.0 GB .*n_jobs is 2"):
        require_memory(1e15, 2)


def test_a_cluster_lifts_the_limit_on_jobs_but_not_on_one_job(monkeypatch):
    monkeypatch.setenv("MTLREPRO_SCHEDULER", "never-used")
    require_memory(1e6, 10**9)
    with pytest.raises(MemoryError):
        require_memory(1e15, 2)


def test_workers_end_when_their_parent_is_killed():
    code = """
import time
from mtlrepro.evaluation.parallel import parallel_map
def stall():
    print(flush=True)
    time.sleep(60)
parallel_map(stall, [(), ()], n_jobs=2, description="")"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        children = psutil.Process(run.pid).children()
        run.kill()
    _, left = psutil.wait_procs(children, timeout=20)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in left)


def test_a_cluster_without_dask_says_what_to_install(monkeypatch):
    monkeypatch.setenv("MTLREPRO_SCHEDULER", "never-used")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match="pip install"):
        parallel_map(abs, [(1,)], n_jobs=1, description="")


def test_workers_that_join_late_get_jobs(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    def worker_name():
        time.sleep(0.1)
        return distributed.get_worker().name

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp://", **local
    ) as cluster:
        monkeypatch.setenv("MTLREPRO_SCHEDULER", cluster.scheduler_address)
        threading.Timer(0.5, cluster.scale, [2]).start()
        names = parallel_map(worker_name, [()] * 30, n_jobs=1, description="")
    assert len(set(names)) == 2


def test_a_cluster_that_loses_a_worker_gives_the_serial_numbers(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    def spectrum(X, i, fuse):
        if i == 5 and Path(fuse).exists():
            Path(fuse).unlink()
            os._exit(1)
        return np.linalg.svd(X + i, compute_uv=False), os.getpid()

    X, fuse = np.random.default_rng(0).normal(size=(200, 50)), tmp_path / "fuse"
    jobs = [(X, i, str(fuse)) for i in range(12)]
    serial = parallel_map(spectrum, jobs, n_jobs=1, description="")
    fuse.touch()
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        monkeypatch.setenv("MTLREPRO_SCHEDULER", cluster.scheduler_address)
        remote = parallel_map(spectrum, jobs, n_jobs=1, description="")
    assert not fuse.exists()
    assert os.getpid() not in {pid for _, pid in remote}
    np.testing.assert_array_equal([s for s, _ in remote], [s for s, _ in serial])
