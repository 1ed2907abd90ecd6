"""What the commands do. Each works in a staging folder, and publishes only if all went well."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from mtlrepro import datasets
from mtlrepro.build import notebooks, site
from mtlrepro.build.exhibits import run_exhibit
from mtlrepro.build.kernel import Kernel, open_kernel
from mtlrepro.build.parameters import settle
from mtlrepro.build.sources import Exhibit, find_exhibits, find_pages, is_chapter
from mtlrepro.report import folders


@dataclass(frozen=True)
class Project:
    """A book's sources, the folder that it is built into, and how its notebooks are run."""

    source: Path
    out: Path
    quick: bool = False
    scheduler: str | None = None

    def run(self, name: str, given: Mapping[str, Any]) -> Path:
        """Run one notebook."""
        exhibits = find_exhibits(self.source)
        if name not in exhibits:
            raise ValueError(f"There is no notebook {name!r}. Choose from {', '.join(exhibits)}")
        values = settle(exhibits[name].parameters, given, self.quick)
        with self._publishing([f"results/{name}"]) as stage, self._kernel(stage) as kernel:
            run_exhibit(kernel, exhibits[name], values, stage)
        return self.out / "results" / name

    def build(self, data: Mapping[str, str], given: Mapping[str, Any]) -> Path:
        """Run every notebook but the benchmarks, and make the site. ``data`` is keyed by paper."""
        # Data that cannot be read is refused now, and not half an hour in.
        for paper, name_or_path in data.items():
            datasets.resolve(name_or_path, "progression" if paper == "wang" else "diagnosis")
        exhibits = [each for each in find_exhibits(self.source).values() if not each.is_benchmark]
        values = [self._values(exhibit, data, given) for exhibit in exhibits]
        names = [f"results/{exhibit.name}" for exhibit in exhibits]
        with self._publishing([*names, "html"]) as stage:
            # Each paper has its own kernel, whose workers give their memory back when it ends.
            for _, runs in groupby(zip(exhibits, values, strict=True), lambda run: run[0].paper):
                with self._kernel(stage) as kernel:
                    for exhibit, chosen in runs:
                        run_exhibit(kernel, exhibit, chosen, stage)
            self._make_site(stage, "html")
        return self.out / "html" / "index.html"

    def render(self, pages: Sequence[Path] = ()) -> Path:
        """Make the site, or a preview of some pages, from the results that are already saved."""
        name = "preview" if pages else "html"
        with self._publishing([name]) as stage:
            self._make_site(stage, name, pages)
        return self.out / name / "index.html"

    def handouts(self) -> Path:
        """Write each chapter as a notebook without its solutions."""
        with self._publishing(["handouts"]) as stage:
            (stage / "handouts").mkdir()
            for page in filter(is_chapter, find_pages(self.source)):
                notebooks.write_handout(page, stage / "handouts" / f"{page.stem}.ipynb")
        return self.out / "handouts"

    def _make_site(self, stage: Path, name: str, pages: Sequence[Path] = ()) -> None:
        with self._kernel(stage) as kernel:
            site.make(self.source, self._saved(stage), kernel, stage / name, pages)

    def _values(self, exhibit: Exhibit, data: Mapping[str, str], given: Mapping) -> dict[str, Any]:
        if exhibit.paper in data:
            given = {**given, "data": data[exhibit.paper]}
        shared = {name: value for name, value in given.items() if name in exhibit.parameters}
        return settle(exhibit.parameters, shared, self.quick)

    def _saved(self, stage: Path) -> dict[str, Path]:
        """Each notebook's newest results: just made, or else saved, or else recorded."""
        places = [self.source / "book" / "benchmarks", self.out / "results", stage / "results"]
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

    @contextmanager
    def _kernel(self, stage: Path) -> Iterator[Kernel]:
        environment = {
            "MTLREPRO_OUT": str(stage.resolve()),
            "MTLREPRO_CACHE": str(self.out.resolve() / "cache"),
            "MTLREPRO_QUICK": "1" if self.quick else "",
        }
        if self.scheduler:
            environment["MTLREPRO_SCHEDULER"] = self.scheduler
        with open_kernel(environment) as kernel:
            yield kernel
