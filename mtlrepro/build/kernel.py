"""Execute notebooks with papermill, one after another in each kernel."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import nbformat
import papermill
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from mtlrepro.build.errors import BuildError

Item = TypeVar("Item")
Done = TypeVar("Done")

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
# A notebook starts with no names, figures or style, but need not import the libraries again.
# Modules in its folder can be imported, by workers too, which are handed the same path.
RESET = """\
import os, sys, warnings, matplotlib.pyplot
warnings.filterwarnings("ignore", "IProgress not found")
os.chdir({folder!r})
sys.path += [{folder!r}]
matplotlib.pyplot.close("all")
matplotlib.pyplot.rcdefaults()
get_ipython().reset()"""
# By default glibc gives a large array's pages back to the system, and faults them in for the next.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
# Errors of these kinds speak to the user. Any other is a bug, and is shown with its traceback.
USER_ERRORS = {"ValueError", "OSError", "FileNotFoundError", "PermissionError", "MemoryError"}
KILLED = "Python was killed, perhaps for lack of memory. Fewer jobs at once need less"


@dataclass(frozen=True)
class Kernel:
    manager: KernelManager

    def execute(
        self, name: str, notebook: NotebookNode, folder: Path, values: Mapping[str, Any]
    ) -> NotebookNode:
        """Run a notebook in a working folder. Nothing is written: a failure leaves no trace."""
        print(name, file=sys.stderr, flush=True)
        started = time.perf_counter()
        notebook.metadata.kernelspec = KERNELSPEC
        notebook.cells.insert(0, nbformat.v4.new_code_cell(RESET.format(folder=str(folder))))
        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                dict(values),
                kernel_name="python3",
                km=self.manager,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
            )
        except papermill.PapermillExecutionError as error:
            raise BuildError(_explain(name, error)) from error
        except DeadKernelError as error:
            raise BuildError(f"{name}: {KILLED}") from error
        print(f"  {name} took {time.perf_counter() - started:.0f} s", file=sys.stderr, flush=True)
        return _tidy(executed)


@contextmanager
def open_kernel(environment: Mapping[str, str]) -> Iterator[Kernel]:
    """Start a kernel of this very Python, whatever kernels the user has registered."""
    # The parameters are checked already, and papermill takes some well-typed ones for unknown.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    # A log has no use for a bar that is redrawn ten times a second.
    bars = {"MTLREPRO_PROGRESS": "1"} if sys.stderr.isatty() else {}
    # The path of a socket must stay under about 100 bytes.
    is_too_deep = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > 60
    with tempfile.TemporaryDirectory(dir="/tmp" if is_too_deep else None) as sockets:
        manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=f"{sockets}/kernel.json",
            transport="ipc" if os.name == "posix" else "tcp",
        )
        manager.start_kernel(
            env={**KEEP_MEMORY, **bars, **os.environ, "MPLBACKEND": "inline", **environment},
            extra_arguments=["--HistoryManager.hist_file=:memory:", "--colors=nocolor"],
        )
        try:
            yield Kernel(manager)
        except BaseException:
            manager.shutdown_kernel(now=True)
            raise
        # shutdown_kernel would interrupt it first, which a busy machine reports as an error.
        manager.request_shutdown()
        manager.finish_shutdown()
        manager.cleanup_resources()


@contextmanager
def in_background(
    work: Callable[[Kernel, Item], Done],
    items: Sequence[Item],
    environment: Mapping[str, str],
    n_kernels: int,
) -> Iterator[Iterator[Done]]:
    """Work through the items in several kernels, and lend the outcomes in order as they arrive."""
    idle: SimpleQueue[Kernel] = SimpleQueue()
    environment = {**environment, "MTLREPRO_PROGRESS": ""}  # bars would overwrite one another

    def take_turn(item: Item) -> Done:
        kernel = idle.get()
        try:
            return work(kernel, item)
        finally:
            idle.put(kernel)

    # On leaving, what has not begun is dropped and the kernels are ended, which frees the threads.
    with ThreadPoolExecutor(n_kernels) as threads, ExitStack() as stack:
        for _ in items[:n_kernels]:
            idle.put(stack.enter_context(open_kernel(environment)))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield threads.map(take_turn, items)


def _explain(name: str, error: papermill.PapermillExecutionError) -> str:
    if error.ename in USER_ERRORS:
        return f"{name}: {error.evalue}"
    if error.ename in {"TerminatedWorkerError", "KilledWorker"}:  # joblib's and Dask's
        return f"{name}: {KILLED}"
    return "\n".join([*error.traceback, f"{name}: {error.ename}: {error.evalue}"])


def _tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop what belongs to this run and may name the user's paths: metadata and warnings."""
    del notebook.metadata["papermill"], notebook.cells[0]
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
