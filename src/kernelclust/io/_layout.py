"""Where the data starts: titles, the header and a row of units, told from the first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from kernelclust._utils.parameters import parameter
from kernelclust.io._dialect import Dialect
from kernelclust.io._numerals import looks_like_number
from kernelclust.io._spelling import MISSING_AMONG_NUMBERS, counted, key, listed, missing_spellings

_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.ASCII)
_COLUMNS_SEEN = 300


@dataclass(frozen=True)
class Layout:
    """The header's cells (None without one), the cells per row, and the first row of data."""

    names: list[str] | None
    width: int
    start: int
    notes: tuple[str, ...]


def common_width(rows: Sequence[Sequence[str]]) -> int:
    """The usual number of cells. Later rows count for more, as titles come first."""
    votes: Counter[int] = Counter()
    for position, row in enumerate(rows):
        if any(row):
            votes[len(row)] += 3 if len(rows) > 3 and 2 * position >= len(rows) else 2
    return max(votes, key=lambda width: (votes[width], width > 1), default=0)


def find_layout(rows: list[list[str]], dialect: Dialect) -> Layout:
    """Find the header among the first rows, whose cells have no padding."""
    if not any(map(any, rows)):
        raise ValueError("The file is empty.")
    head = _Head(rows, missing_spellings(dialect.na))
    at = None if dialect.header is False else head.row_with(dialect.names)
    if at is None and dialect.header is not False:
        at = head.header(required=bool(dialect.header))
    top = head.first_below_titles() if at is None else at
    titles = [next(filter(None, row)) for row in rows[:top] if any(row)]
    notes = [f"Skipped {counted(len(titles), 'line')} above the table: {listed(titles, 3)}."]
    notes = notes if titles else []
    if at is None:
        return Layout(None, head.width, top, tuple(notes))
    start = at + 1
    # In a file that is to be transposed, a row of words is a column of categories.
    if not dialect.transpose and (n_more := head.more_header_rows(at)):
        firsts = [next(filter(None, row), "") for row in rows[start : start + n_more]]
        notes.append(f"Skipped {counted(n_more, 'more row')} of the header: {listed(firsts)}.")
        start += n_more
    elif not dialect.transpose and head.holds_units(start):
        units = list(filter(None, rows[start]))
        notes.append(f"Skipped a row of units below the header: {listed(units)}.")
        start += 1
    names = _fitted_names(rows[at], [row for row in rows[start:] if any(row)], head.width)
    return Layout(names, len(names), start, tuple(notes))


def _fitted_names(names: list[str], body: list[list[str]], width: int) -> list[str]:
    """The header, made as wide as the rows where the difference has a usual cause."""
    if len(names) == width + 1 and names[0] == "#":  # as NumPy writes it
        return names[1:]
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) < width and all(len(row) == width for row in body):
        if not any(any(row[len(names) :]) for row in body):
            return names + [""] * (width - len(names))
        firsts = [row[0] for row in body]
        are_words = len(set(firsts)) == len(firsts) and not any(map(looks_like_number, firsts))
        if len(names) == width - 1 and (are_words or _rises(firsts)):  # row names, as R writes them
            return ["", *names]
    return names


class _Head:
    """The first rows, and which of their columns hold numbers."""

    def __init__(self, rows: list[list[str]], na_values: Collection[str]) -> None:
        self.rows = rows
        self.na_values = {*na_values, *MISSING_AMONG_NUMBERS}
        self.width = common_width(rows)
        full = [row for row in rows if len(row) == self.width and any(row)]
        self.body = full[len(full) // 2 :]
        self.fewest_filled = min(sum(map(bool, row)) for row in self.body)
        self.numeric: dict[int, bool] = {}  # by column: whether its numbers have a unit
        for column in range(min(self.width, _COLUMNS_SEEN)):
            cells = [row[column] for row in self.body if row[column] not in self.na_values]
            if cells and 2 * sum(map(looks_like_number, cells)) >= len(cells):
                self.numeric[column] = any(cell[-1].isalpha() for cell in cells)

    def row_with(self, names: Collection[str]) -> int | None:
        known = set(map(key, names))
        for at, row in enumerate(self.rows if known else []):
            if self._is_wide(row) and 2 * len(known & set(map(key, row))) > len(row):
                return at
        return None

    def header(self, *, required: bool) -> int | None:
        if not self.numeric:
            return self._header_of_words(required)
        candidates = []
        block = 0
        for at, row in enumerate(self.rows):
            block += not any(row)
            if not self._is_wide(row):
                continue
            words, numbers = self._words_and_numbers(row)
            numbered = bool(numbers) and self._names_by_number(numbers)
            if words or numbered:
                certain = numbered or len(words) > len(numbers)
                candidates.append((certain, len(set(filter(None, row))), block, -at))
            if numbers and not numbered and sum(map(bool, row)) >= self.fewest_filled:
                if not candidates and self._lie_far_out(numbers, self.rows[at + 1 :]):
                    candidates.append((False, 0, block, -at))
                break
        if not candidates:
            return self.first_below_titles() if required else None
        certain, *_, minus_at = max(candidates)
        if not (certain or required):
            raise ValueError(
                f"The row that starts {listed(self.rows[-minus_at][:4])} may be names or data. "
                f"Say which with {parameter('header', True)} or {parameter('header', False)}."
            )
        return -minus_at

    def first_below_titles(self) -> int:
        for at, row in enumerate(self.rows):
            cells = list(filter(None, row))
            stands_apart = len(row) != self.width or (
                len(cells) == 1 < self.width and not any(map(any, self.rows[at + 1 : at + 2]))
            )
            if cells and (not stands_apart or any(map(looks_like_number, cells))):
                return at
        return 0

    def more_header_rows(self, at: int) -> int:
        """The rows below the names that describe the columns again, as survey tools export them."""
        below = [row for row in self.rows[at + 1 :] if len(row) == len(self.rows[at])]
        if len(below) < 4 or below[:2] != self.rows[at + 1 : at + 3]:
            return 0
        for n_rows in (2, 1):
            if _are_records(below[n_rows - 1]) and not _are_records(below[n_rows]):
                return n_rows
        # Questions stand over answers that repeat, and are none of them.
        columns = [cells for cells in zip(*below, strict=True) if 3 * len(set(cells)) < len(cells)]
        if len(columns) > 2 and all(
            cells.count(cells[0]) == 1 and len(cells[0].split()) > 2 for cells in columns
        ):
            return 1
        # A time course may list its times, which its names also end in.
        numbers = self._words_and_numbers(below[0])[1]
        named = len(numbers) > 4 and all(self.rows[at][c].endswith(x) for c, x in numbers.items())
        return int(named and self._names_by_number(numbers))

    def holds_units(self, at: int) -> bool:
        if at + 1 >= len(self.rows) or len(self.rows[at]) != self.width:
            return False
        row = self.rows[at]
        words, numbers = self._words_and_numbers(row)
        below = {cell for later in self.rows[at + 1 :] for cell in later[:_COLUMNS_SEEN]}
        n_filled = sum(cell not in self.na_values for cell in row[:_COLUMNS_SEEN])
        only_over_numbers = n_filled == len(words) and self.width > 1
        return (
            bool(words)
            and not numbers
            and below.isdisjoint(words)
            and (only_over_numbers or len(set(words)) > 1)
        )

    def _is_wide(self, row: list[str]) -> bool:
        """Whether a row has too many cells to be a title."""
        n_filled = sum(map(bool, row))
        if len(row) < self.width:
            return n_filled > 1 and not row[0].startswith("#") and 2 * n_filled >= self.width
        return 2 * n_filled >= self.width

    def _words_and_numbers(self, row: list[str]) -> tuple[list[str], dict[int, str]]:
        """What a row holds in the columns of numbers."""
        row = [""] * (self.width - len(row)) + row
        cells = {at: row[at] for at in self.numeric if row[at] not in self.na_values}
        numbers = {
            at: cell
            for at, cell in cells.items()
            if looks_like_number(cell) and (self.numeric[at] or not cell[-1].isalpha())
        }
        return [cell for at, cell in cells.items() if at not in numbers], numbers

    def _names_by_number(self, numbers: dict[int, str]) -> bool:
        """Whether numbers are names: positions, years, or a rising scale unlike the data."""
        if not _rises(list(numbers.values())):
            return False
        values = np.array([float(cell) for cell in numbers.values()])
        others = [[row[at] for at in numbers] for row in self.body]
        steps = set(np.diff(values))
        if all(map(str.isdigit, numbers.values())):
            over_fractions = not any(cell.isdigit() for row in others for cell in row)
            if len(steps) == 1 and over_fractions:
                return True
            if _are_years(list(numbers.values())) and not any(map(_are_years, others)):
                return True
        positions = len(values) > 2 and values[0] == 0 and steps == {1}
        rising_is_usual = 2 * sum(map(_rises, others)) > len(others)
        return (positions or len(values) >= 10) and not rising_is_usual

    def _lie_far_out(self, numbers: dict[int, str], below: list[list[str]]) -> bool:
        """Whether each number is far from all those below it, as a year over prices would be."""
        for at, cell in numbers.items():
            cells = (row[at] for row in below if len(row) == self.width)
            others = [float(each) for each in cells if _PLAIN_NUMBER.fullmatch(each)]
            if len(set(others)) < 3 or not _PLAIN_NUMBER.fullmatch(cell):
                return False
            if abs(float(cell) - others[0]) < 30 * np.ptp(others):
                return False
        return True

    def _header_of_words(self, required: bool) -> int | None:
        """Without numbers to go by, the top row is a header unless its cells recur below."""
        wide = (at for at, row in enumerate(self.rows) if self._is_wide(row))
        at = next(wide, self.first_below_titles())
        below = [row for row in self.rows[at + 1 :] if len(row) == len(self.rows[at])]
        cells = self.rows[at][:_COLUMNS_SEEN]
        recur = sum(
            any(row[column] == cell for row in below) for column, cell in enumerate(cells) if cell
        )
        return at if required or 2 * recur < len(cells) else None


def _are_records(cells: list[str]) -> bool:
    """Whether the cells are JSON objects, such as {"ImportId":"QID1"}."""
    return 2 * sum(cell.startswith("{") and cell.endswith("}") for cell in cells) > len(cells)


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)


def _rises(cells: list[str]) -> bool:
    plain = len(cells) > 1 and all(map(_PLAIN_NUMBER.fullmatch, cells))
    return plain and bool((np.diff([float(cell) for cell in cells]) > 0).all())
