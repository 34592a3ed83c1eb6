"""Puts the rows of a job's sheets under one header, each with its playlist and once for each country."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bridgebeats.jobs.cells import country_code, plain
from bridgebeats.jobs.columns import Role
from bridgebeats.jobs.sheets import Sheet
from bridgebeats.music.countries import COUNTRIES
from bridgebeats.music.inputs import tidy
from bridgebeats.tables import LimitError, column_key, peek

MAX_COLUMNS = 2_000
_MOST_NOTES = 20


class Merger:
    """Columns of the same name become one. What a column means stays each sheet's own: its layout."""

    def __init__(self, countries: Sequence[str]) -> None:
        """`countries` are those that the caller named, which win over a country column."""
        self.header: list[str] = []
        self.layouts: list[list[Role | None]] = []
        self.notes: list[str] = []
        self.countries = dict.fromkeys(countries)
        """Also those that rows have named, with "" for the default."""
        self._named = countries
        self._places: dict[tuple[str, int], int] = {}

    def rows(self, sheets: Iterable[Sheet]) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, with the number of its layout."""
        for sheet in sheets:
            sample, rows = peek(iter(sheet.rows))
            self._note(*sheet.notes)
            if sample:
                yield from self._rows_of(sheet, sample, rows)

    def _rows_of(
        self, sheet: Sheet, sample: list[list[str]], rows: Iterator[list[str]]
    ) -> Iterator[tuple[int, list[str]]]:
        names = sheet.header or (["input"] if max(map(len, sample)) == 1 else [])
        width = max(len(names), len(sheet.roles), *map(len, sample))
        seen: Counter[str] = Counter()
        places = [
            self._place(names[at] if at < len(names) else f"column_{at + 1}", seen) for at in range(width)
        ]
        roles = dict(zip(places, self._roles(sheet, sample), strict=False))
        if sheet.playlist and "playlist" not in roles.values():
            roles[self._place("playlist", seen)] = "playlist"
        if len(self._named) > 1:
            roles[self._place("country" if not seen["country"] else "bridgebeats_country", seen)] = "country"
        layout = [roles.get(place) for place in range(max(roles, default=0) + 1)]
        if layout not in self.layouts:
            self.layouts.append(layout)
        number = self.layouts.index(layout)
        for cells in rows:
            places += [self._place(f"column_{at + 1}", seen) for at in range(len(places), len(cells))]
            merged = [""] * len(self.header)
            for place, cell in zip(places, cells, strict=False):
                merged[place] = cell
            if sheet.playlist:
                place = layout.index("playlist")
                merged[place] = merged[place] or sheet.playlist
            for row in self._in_each_country(merged, layout):
                yield number, row

    def _roles(self, sheet: Sheet, sample: list[list[str]]) -> list[Role | None]:
        """A country column counts only if it holds codes: many give an artist's origin in words."""
        roles: list[Role | None] = [None if role == "country" else role for role in sheet.roles]
        if "country" not in sheet.roles:
            return roles
        at = sheet.roles.index("country")
        codes = [code for row in sample for cell in row[at : at + 1] for code in _codes(cell)]
        if self._named:
            self._note(f"The column {sheet.header[at]} was not used, since a country was named.")
        elif sum(code in COUNTRIES for code in codes) * 2 >= len(codes):
            roles[at] = "country"
            self._note(f"Each row is looked up in the country that its column {sheet.header[at]} names.")
        else:
            self._note(f"The column {sheet.header[at]} was not used: it needs two-letter codes such as GB.")
        return roles

    def _in_each_country(self, cells: list[str], layout: list[Role | None]) -> Iterator[list[str]]:
        if "country" not in layout:
            self.countries.setdefault(self._named[0] if self._named else "")
            yield cells
            return
        place = layout.index("country")
        codes = self._named or _codes(cells[place]) or [""]
        if not COUNTRIES.issuperset(filter(None, codes)):
            yield cells  # its result will say what is wrong
            return
        for code in codes:
            self.countries.setdefault(code)
            yield [*cells[:place], code, *cells[place + 1 :]]

    def _place(self, name: str, seen: Counter[str]) -> int:
        """`seen` counts the sheet's names so far, since it may use one twice."""
        key = column_key(name)
        seen[key] += 1
        if (key, seen[key]) not in self._places:
            if len(self.header) == MAX_COLUMNS:
                raise LimitError(f"the files have more than {MAX_COLUMNS:,} different columns: split the job")
            self._places[key, seen[key]] = len(self.header)
            self.header.append(name.replace("\0", ""))  # which PostgreSQL cannot store
        return self._places[key, seen[key]]

    def _note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *map(tidy, notes)]))[:_MOST_NOTES]


def _codes(cell: str) -> list[str]:
    return list(dict.fromkeys(map(country_code, plain(cell).replace(",", " ").replace(";", " ").split())))
