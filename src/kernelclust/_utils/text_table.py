"""A table described once, as cells of text, for the terminal, HTML, Markdown and LaTeX."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from kernelclust._utils.wording import cell, printable

Record: TypeAlias = Mapping[str, Any]


class Column(NamedTuple):
    header: str
    text: Callable[[Record], object]  # a list gives several lines
    is_figure: bool = False
    needs_room: bool = False  # a narrow terminal leaves it out


@dataclass(frozen=True)
class TextTable:
    title: str
    caption: str  # a terminal leaves it out
    columns: Sequence[Column]
    records: Sequence[Record]
    stands_out: Callable[[Record], object] = lambda record: False
    notes: Sequence[str] = ()  # under the table

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    def rows(self) -> Iterator[tuple[list[str], bool]]:
        """Each record's cells, and whether it stands out."""
        for record in self.records:
            cells = [_lines(column.text(record)) for column in self.columns]
            yield cells, bool(self.stands_out(record))


def field(header: str, key: str, show: Callable[[Any], object] = cell) -> Column:
    return Column(header, lambda record: show(record[key]))


def figure(header: str, key: str, show: Callable[[Any], object] = cell) -> Column:
    return field(header, key, show)._replace(is_figure=True)


def _lines(content: object) -> str:
    return "\n".join(map(printable, content if isinstance(content, list) else [content]))
