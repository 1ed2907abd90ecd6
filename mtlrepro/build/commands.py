"""What the commands do. Each works in a staging folder, and publishes only if all went well."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from joblib import cpu_count

from mtlrepro import datasets
from mtlrepro.build import chapters, handouts, record, site, verification
from mtlrepro.build.compiling import compile_kernels
from mtlrepro.build.errors import BuildError
from mtlrepro.build.exhibits import run_exhibit
from mtlrepro.build.kernel import Kernel, in_background, open_kernel
from mtlrepro.build.parameters import settle
from mtlrepro.build.sources import Exhibit, find_exhibits, is_chapter
from mtlrepro.report import Results, folders

MAX_KERNELS = 4  # side by side; each takes about half a gigabyte


@dataclass(frozen=True)
class Project:
    """A book's sources, the folder that it is built into, and how its notebooks are run."""

    source: Path
    out: Path
    quick: bool = False
    scheduler: str | None = None

    def run(self, name: str, given: Mapping[str, Any]) -> Path:
        """Run one notebook."""
        [exhibit] = self._exhibits([name])
        values = settle(exhibit.parameters, given, self.quick)
        with self._publishing([f"results/{name}"]) as stage, self._kernel(stage) as kernel:
            run_exhibit(kernel, exhibit, values, stage)
        return self.out / "results" / name

    def build(self, data: Mapping[str, str], given: Mapping[str, Any]) -> Path:
        """Run every notebook but the benchmarks, and make the site. ``data`` is keyed by paper."""
        exhibits = self._exhibits()
        # Data that cannot be read is refused now, and not minutes in.
        for paper, name_or_path in data.items():
            for kind in {each.kind for each in exhibits if each.paper == paper and each.kind}:
                datasets.resolve(name_or_path, kind)
        values = [self._values(exhibit, data, given) for exhibit in exhibits]
        names = [f"results/{exhibit.name}" for exhibit in exhibits]
        # The chapters take up the slack that the notebooks leave while they draw and save.
        with self._publishing([*names, "html"]) as stage, self._chapters(stage, 1) as executed:
            # Each paper has its own kernel, whose workers give their memory back when it ends.
            for _, runs in groupby(zip(exhibits, values, strict=True), lambda run: run[0].paper):
                with self._kernel(stage) as kernel:
                    for exhibit, chosen in runs:
                        run_exhibit(kernel, exhibit, chosen, stage)
            site.make(self.source, self._own(stage), executed, stage / "html")
        return self.out / "html" / "index.html"

    def render(self, pages: Sequence[Path] = ()) -> Path:
        """Make the site, or a preview of some pages, from saved results or else the record."""
        name = "preview" if pages else "html"
        with self._publishing([name]) as stage, self._chapters(stage, _cores(), pages) as executed:
            site.make(self.source, self._own(stage), executed, stage / name, pages)
        return self.out / name / "index.html"

    def record(self, names: Sequence[str] = ()) -> list[Path]:
        """Run notebooks at their defaults. Each replaces its record as soon as it is done."""
        exhibits = self._exhibits(names)
        if absent := [name for name in datasets.names() if not datasets.is_available(name)]:
            raise ValueError(f"The record needs {absent[0]}: run `mtlrepro download all` first")
        compile_kernels(_cores())
        for _, runs in groupby(exhibits, lambda exhibit: exhibit.paper):
            with folders.staging(self.out) as stage, self._kernel(stage) as kernel:
                for exhibit in runs:
                    run_exhibit(kernel, exhibit, settle(exhibit.parameters, {}), stage)
                    record.write(stage / "results" / exhibit.name, exhibit.record)
        return [exhibit.record for exhibit in exhibits]

    def verify(self, names: Sequence[str] = (), whole: bool = False) -> str:
        """Compare a sample of each notebook's scores with the record, or all and keep them."""
        exhibits = self._exhibits(names)
        for exhibit in exhibits:
            if exhibit.is_benchmark or not exhibit.record.exists():
                raise ValueError(f"{exhibit.name} has no record of scores to verify")
        compile_kernels(_cores())
        fresh = self._run_whole(exhibits) if whole else self._run_samples(exhibits)
        lines, holds = [], True
        for exhibit, results in zip(exhibits, fresh, strict=True):
            defaults = settle(exhibit.parameters, {})
            defaults.pop("n_jobs", None)
            found = verification.compare(results, Results.load(exhibit.record), defaults)
            lines.append(
                f"{exhibit.name} {'agrees' if found.holds else 'DIFFERS'}: {found.account}"
            )
            holds &= found.holds
        print("\n".join(lines), flush=True)
        if not holds:
            raise BuildError(f"The record and this run differ. {verification.RULE}")
        return f"The record holds. {verification.RULE}."

    def _run_whole(self, exhibits: Sequence[Exhibit]) -> list[Results]:
        names = [f"results/{exhibit.name}" for exhibit in exhibits]
        with self._publishing(names) as stage, self._kernel(stage) as kernel:
            for exhibit in exhibits:
                run_exhibit(kernel, exhibit, settle(exhibit.parameters, {}), stage)
        return [Results.load(self.out / name) for name in names]

    def _run_samples(self, exhibits: Sequence[Exhibit]) -> list[Results]:
        """A sample has too few jobs to share out, so whole notebooks run side by side."""

        def run(kernel: Kernel, exhibit: Exhibit) -> Results:
            sample = {name: each.sample for name, each in exhibit.parameters.items()}
            sample |= {"n_jobs": 1} if "n_jobs" in sample else {}
            run_exhibit(kernel, exhibit, settle(exhibit.parameters, sample), Path(scratch))
            return Results.load(Path(scratch, "results", exhibit.name))

        with tempfile.TemporaryDirectory() as scratch:
            # With an empty cache of its own, so that every score is computed.
            environment = Project(self.source, Path(scratch))._environment(Path(scratch))
            environment["MTLREPRO_SCORES_ONLY"] = "1"
            with in_background(run, exhibits, environment, _cores()) as fresh:
                return list(fresh)

    def handouts(self) -> Path:
        """Write the chapters without their solutions, as notebooks, sheets and slides."""
        with self._publishing(["handouts"]) as stage, self._chapters(stage, _cores()) as executed:
            files = handouts.make(self.source, executed(), self._own(stage))
            folders.write_files(stage / "handouts", files)
        return self.out / "handouts"

    def _exhibits(self, names: Sequence[str] = ()) -> list[Exhibit]:
        """The named notebooks, or else all but the benchmarks."""
        known = find_exhibits(self.source)
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"There is no notebook {unknown[0]!r}. Choose from {', '.join(known)}")
        chosen = [known[name] for name in dict.fromkeys(names)]
        return chosen or [exhibit for exhibit in known.values() if not exhibit.is_benchmark]

    def _chapters(
        self, stage: Path, n_kernels: int, preview: Sequence[Path] = ()
    ) -> AbstractContextManager[Callable[[], chapters.Chapters]]:
        pages = list(filter(is_chapter, site.choose_pages(self.source, preview)))
        cache = self.out / "cache" / "chapters"
        if not preview:
            compile_kernels(_cores())
        return chapters.executing(pages, cache, self._environment(stage), n_kernels)

    def _values(self, exhibit: Exhibit, data: Mapping[str, str], given: Mapping) -> dict[str, Any]:
        if exhibit.paper in data:
            given = {**given, "data": data[exhibit.paper]}
        shared = {name: value for name, value in given.items() if name in exhibit.parameters}
        return settle(exhibit.parameters, shared, self.quick)

    def _own(self, stage: Path) -> dict[str, Path]:
        """Each notebook's newest results in the output folder: just made, or else saved."""
        places = [self.out / "results", stage / "results"]
        return {
            name: place / name
            for name in find_exhibits(self.source)
            for place in places
            if (place / name / "record.json").exists()
        }

    @contextmanager
    def _publishing(self, names: list[str]) -> Iterator[Path]:
        with folders.staging(self.out) as stage:
            for name in names:
                folders.check_replaceable(self.out / name)
            yield stage
            folders.publish(stage, self.out, names)

    def _kernel(self, stage: Path) -> AbstractContextManager[Kernel]:
        return open_kernel(self._environment(stage))

    def _environment(self, stage: Path) -> dict[str, str]:
        environment = {
            "MTLREPRO_OUT": str(stage.resolve()),
            "MTLREPRO_CACHE": str(self.out.resolve() / "cache"),
            "MTLREPRO_QUICK": "1" if self.quick else "",
        }
        return environment | ({"MTLREPRO_SCHEDULER": self.scheduler} if self.scheduler else {})


def _cores() -> int:
    return min(cpu_count(), MAX_KERNELS)
