"""Turns the files that a person gives into sheets, whatever their format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import SEEK_END
from itertools import chain
from pathlib import PurePath
from typing import IO

from bridgebeats import tables
from bridgebeats.jobs import exports
from bridgebeats.jobs.columns import role_of
from bridgebeats.jobs.sheets import Sheet, any_usable, sheet_of, sheet_of_rows, sheet_of_text, with_header
from bridgebeats.jobs.songs import in_playlists, sheet_of_songs, text_of
from bridgebeats.music.inputs import tidy
from bridgebeats.tables import Expansion, LimitError, TableError

MAX_BYTES = 200 * 1024 * 1024
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".json", ".jspf", ".xml", ".xspf", ".nml", ".m3u", ".m3u8"}
_HISTORY = re.compile(
    r"Streaming_?History|endsong_[0-9]|^(watch|search)-history|"
    r"^Apple Music.*(History|Activity|Recently Played)"
)
_OTHER_FORMATS = {
    "a PLS playlist: save it as M3U or XSPF": re.compile(r"^\[playlist\]\s*$", re.IGNORECASE | re.MULTILINE),
    "a cue sheet: export the tracks as CSV or M3U": re.compile(r"^\s*TRACK [0-9]+ AUDIO\s*$", re.MULTILINE),
}
_MOST_NAMED = 8


def read_files(files: Sequence[tuple[str, IO[bytes]]]) -> Iterator[Sheet]:
    """The sheets of seekable files, each given with its name. Raises `TableError`.

    A sheet's rows must be read before the next sheet is asked for.
    """
    apple = exports.ApplePrivacyExport()
    for name, file in files:
        try:
            if file.seek(0, SEEK_END) > MAX_BYTES:
                raise LimitError("the file is larger than 200 MB: split it")
            for sheet in _FileReader(file, apple).sheets(file):
                yield _named(sheet, PurePath(name)) if len(files) > 1 else sheet
        except TableError as error:
            raise TableError(f"{name}: {error}" if len(files) > 1 else str(error)) from None
    if apple.playlists and not apple.tracks:
        raise TableError("Apple's playlists name no songs: give `Apple Music Library Tracks.json` as well")
    if apple.tracks:
        yield sheet_of_songs(in_playlists(apple.tracks, apple.playlists))


def name_for(names: Sequence[str]) -> str:
    """Of a job of these files."""
    first = PurePath(names[0]).name
    return first if len(names) == 1 else f"{PurePath(first).stem} and {len(names) - 1} more"


class _FileReader:
    """Reads one file, and those inside it."""

    def __init__(self, file: IO[bytes], apple: exports.ApplePrivacyExport) -> None:
        self._expansion = Expansion(file)
        self._apple = apple

    def sheets(self, file: IO[bytes], *, in_zip: bool = False) -> Iterator[Sheet]:
        match tables.kind_of(file):
            case "zip" if in_zip:
                raise TableError("the file is a zip under another name")
            case "zip":
                yield from self._zip(file)
            case "workbook":
                yield from self._workbook(file)
            case "xml":
                yield sheet_of_songs(exports.read_xml(file))
            case "json":
                yield from self._json(tables.read_json(file))
            case kind:
                yield _text(file, is_m3u=kind == "m3u")

    def _zip(self, file: IO[bytes]) -> Iterator[Sheet]:
        """An export holds much else, so listening histories and guesses are only a last resort."""
        for strict in (True, False):
            unread: dict[PurePath, None] = {}
            found = False
            for path, member in tables.unzip(
                file, partial(_is_worth_reading, strict, unread), self._expansion
            ):
                known_to_apple = self._apple.size
                for sheet in self._with_music(member, strict):
                    found = True
                    unread.pop(path, None)
                    yield _named(sheet, path)
                if self._apple.size > known_to_apple:
                    found = True
                    unread.pop(path, None)
            if found:
                yield _note_on([path.name for path in unread])
                return
        raise TableError("the zip holds no list of music in a format that can be read")

    def _with_music(self, file: IO[bytes], strict: bool) -> Iterator[Sheet]:
        try:
            for sheet in self.sheets(file, in_zip=True):
                sample, rows = tables.peek(iter(sheet.rows))
                if any_usable(sheet.roles, sample) and not (strict and sheet.is_guess):
                    yield replace(sheet, rows=rows)
        except LimitError:
            raise
        except TableError:
            return

    def _workbook(self, file: IO[bytes]) -> Iterator[Sheet]:
        """Beside sheets of music, those of notes or sums are left out."""
        sheets, errors = {}, {}
        for name, rows in tables.read_workbook(file, self._expansion):
            try:
                sheet = sheet_of_rows(rows)
            except LimitError:
                raise
            except TableError as error:
                errors[name] = error
            else:
                sample, cells = tables.peek(iter(sheet.rows))
                if sample:
                    rank = any_usable(sheet.roles, sample) * (2 - sheet.is_guess)
                    sheets[name] = rank, replace(sheet, rows=cells)
        best = max((rank for rank, _ in sheets.values()), default=0)
        if errors and not best:
            raise next(iter(errors.values()))
        kept = {name: sheet for name, (rank, sheet) in sheets.items() if rank == best}
        for name, sheet in kept.items():
            yield replace(sheet, playlist=name) if len(kept) > 1 else sheet
        yield _note_on([f"the sheet {name}" for name in (*errors, *sheets) if name not in kept])

    def _json(self, document: object) -> Iterator[Sheet]:
        if songs := exports.read_json(document):
            yield sheet_of_songs(songs)
            return
        lists = document.values() if isinstance(document, dict) else [document]
        items = next((one for one in lists if isinstance(one, list) and one), [])
        if items and all(isinstance(item, str) for item in items):
            yield replace(sheet_of(items), is_guess=True)
        elif not self._apple.take(records := exports.objects(items)):
            # Only the fields about music are kept: a listening history also has addresses and devices.
            keys = list(dict.fromkeys(chain.from_iterable(records)))
            if not (header := [key for key in keys if role_of(key) not in (None, "platform")]):
                raise TableError("the file is JSON, but no list of music in a format that can be read")
            yield with_header(header, ([text_of(record.get(key)) for key in header] for record in records))


def _is_worth_reading(strict: bool, unread: dict[PurePath, None], path: PurePath) -> bool:
    unread[path] = None
    return path.suffix.lower() in _SUFFIXES and not (strict and _HISTORY.search(path.name))


def _text(file: IO[bytes], *, is_m3u: bool) -> Sheet:
    sample, lines = tables.peek(tables.read_lines(file))
    for what, pattern in _OTHER_FORMATS.items():
        if any(map(pattern.match, sample)):
            raise TableError(f"the file is {what}")
    paths = [line for line in sample if line.strip() and not line.startswith("#")]
    if is_m3u or (paths and all(map(exports.AUDIO_FILE.search, paths))):
        return sheet_of_songs(exports.read_m3u(lines))
    return sheet_of_text(sample, lines)


def _named(sheet: Sheet, path: PurePath) -> Sheet:
    """One of several. Google Takeout calls a playlist's file `NAME-videos.csv`."""
    playlist = sheet.playlist or tidy(path.stem).removesuffix("-videos")
    return replace(sheet, playlist=playlist, rows=_naming_errors(path.name, sheet.rows))


def _note_on(left_out: list[str]) -> Sheet:
    more = f" and {len(left_out) - _MOST_NAMED} more" if len(left_out) > _MOST_NAMED else ""
    note = f"Left out, as no playlist or library that can be read: {', '.join(left_out[:_MOST_NAMED])}{more}."
    return Sheet([], [], (), (note,) if left_out else ())


def _naming_errors(name: str, rows: Iterable[list[str]]) -> Iterator[list[str]]:
    try:
        yield from rows
    except TableError as error:
        raise TableError(f"{name}: {error}") from None
