"""Finding the table in a file: its separator, its header and its rows."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl

from mtlrepro.datasets.readers.report import listing

MAX_TEXT_BYTES = 5_000_000_000
MAX_WORKBOOK_BYTES = 100_000_000
MAX_HEADER_ROW = 30
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}
ENCODING = "utf-8-sig"
FREESURFER_ID = re.compile(r"[lr]h\.[\w.]+\.\w+|measure:\w+", re.IGNORECASE)
WORDLESS = re.compile(r"[\W\d]*(e[+-]?\d+)?", re.IGNORECASE)

# Tried with the wrong separator, a whole row of a wide table is one field.
csv.field_size_limit(2**31 - 1)


def tidy(cell: object) -> str:
    """A cell's text, without the spaces and the doubled quotes that exports put round it."""
    if isinstance(cell, int | float):
        return str(int(cell)) if cell % 1 == 0 else f"{cell:.15g}"
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return " ".join(text.split()).strip('" ')


def fold(name: str) -> str:
    """What is left of a name when letter case, spacing and a final stop are set aside."""
    return re.sub(r"[\s_]|\.$", "", unicodedata.normalize("NFKC", name)).casefold()


@dataclass(frozen=True)
class Header:
    """Where a table starts, and what its columns are called. Rows count from 1, as in Excel."""

    path: Path
    sheet: str | None
    separator: str
    row: int
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return self.path.name + (f", sheet {self.sheet!r}" if self.sheet else "")

    @property
    def is_freesurfer(self) -> bool:
        return any(map(FREESURFER_ID.fullmatch, self.columns))

    def find(self, *names: str) -> str | None:
        """The first of `names` that the table has, as the table spells it."""
        for name in names:
            matches = self._spellings.get(fold(name), [])
            if matches.count(name) == 1:
                return name
            if len(matches) > 1:
                raise ValueError(f"{self}, row {self.row}: more than one column is named {name!r}.")
            if matches:
                return matches[0]
        return None

    def rows(self) -> Iterator[tuple[int, Sequence[Any]]]:
        """The numbered rows that hold anything. One of the wrong length would shift values."""
        width, is_empty = len(self.columns), True
        for number, row in enumerate(_rows(self.path, self.sheet, self.separator), 1):
            if number <= self.row or not any(map(tidy, row)):
                continue
            if any(map(tidy, row[width:])) or (len(row) < width and self.sheet is None):
                raise ValueError(
                    f"{self}, row {number}: the header in row {self.row} has {width} cells, and"
                    f" this row has {len(row)}. Mend or delete it."
                )
            is_empty = False
            yield number, row
        if is_empty:
            raise ValueError(f"{self} has no rows under its header.")

    @cached_property
    def row_numbers(self) -> list[int]:
        return [number for number, _ in self.rows()]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for column in self.columns:
            spellings.setdefault(fold(column), []).append(column)
        return spellings


def no_column(name: str, headers: Sequence[Header]) -> ValueError:
    columns = list(dict.fromkeys(column for header in headers for column in header.columns))
    close = difflib.get_close_matches(name, columns, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listing(columns)}."
    return ValueError(f"There is no column {name!r} in {listing(headers)}. {hint}")


def find_headers(path: Path, keys: Sequence[str] = ()) -> list[Header]:
    """The header of a text file, or of each sheet of a workbook. An empty one has none.

    The header is the early row with the most words, among those that hold one of `keys` if any do.
    """
    _check_file(path)
    if path.suffix.lower() == ".xlsx":
        with closing(_workbook(path)) as workbook:
            sheets = [sheet.title for sheet in workbook.worksheets]
        found = [_best_header(path, sheet, [""], keys) for sheet in sheets]
    else:
        found = [_best_header(path, None, SEPARATORS, keys)]
    return [header for header in found if header.columns]


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if path.suffix.lower() in {".xls", ".ods", ".zip", ".gz"}:
        raise ValueError(f"{path.name} cannot be read as it is. Save the table as CSV or xlsx.")
    size = path.stat().st_size
    limit = MAX_WORKBOOK_BYTES if path.suffix.lower() == ".xlsx" else MAX_TEXT_BYTES
    if size > limit:
        raise ValueError(
            f"{path.name} is {size / 1e6:,.0f} MB. The limit is {MAX_TEXT_BYTES / 1e6:,.0f} MB for"
            f" CSV or TSV and {MAX_WORKBOOK_BYTES / 1e6:,.0f} MB for xlsx. Save fewer columns."
        )


def _best_header(
    path: Path, sheet: str | None, separators: Iterable[str], keys: Sequence[str]
) -> Header:
    folded_keys = set(map(fold, keys))
    best, best_rank = Header(path, sheet, "", 0, ()), (False, 0)
    for separator in separators:
        for number, row in enumerate(islice(_rows(path, sheet, separator), MAX_HEADER_ROW), 1):
            words = [tidy(cell) for cell in row if _is_word(cell)]
            has_key = len(row) > 1 and not folded_keys.isdisjoint(map(fold, words))
            if (rank := (has_key, len(words))) > best_rank:
                best, best_rank = Header(path, sheet, separator, number, _names(row)), rank
    return best


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and not WORDLESS.fullmatch(cell)


def _names(row: Sequence[Any]) -> tuple[str, ...]:
    names = [tidy(cell) for cell in row]
    while names and not names[-1]:
        names.pop()
    return tuple(name or f"unnamed {number}" for number, name in enumerate(names, 1))


def _rows(path: Path, sheet: str | None, separator: str) -> Iterator[Sequence[Any]]:
    if sheet is not None:
        with closing(_workbook(path)) as workbook:
            workbook[sheet].reset_dimensions()  # some programs record the wrong size
            yield from workbook[sheet].iter_rows(values_only=True)
        return
    with path.open(encoding=ENCODING) as file:
        try:
            yield from csv.reader(file, delimiter=separator, skipinitialspace=True)
        except UnicodeDecodeError:
            raise ValueError(
                f'{path.name} is not UTF-8 text. Save it again as "CSV UTF-8" or as xlsx.'
            ) from None


def _workbook(path: Path) -> Any:
    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, ParseError):
        raise ValueError(f"{path.name} is not an xlsx workbook. Save it again as one.") from None
