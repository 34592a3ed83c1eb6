"""What kind of file this is, and what a zip, XML or JSON file holds, within limits on size and nesting."""

import re
import shutil
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from io import SEEK_END
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, Literal
from xml.etree.ElementTree import Element, iterparse
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import orjson

from bridgebeats.tables.text import LimitError, TableError, open_text

MEGABYTE = 1024 * 1024
MAX_EXPANDED = 500 * MEGABYTE
MAX_EXPANSION = 100  # times the zip's own size, once it is past `ALWAYS_EXPANDED`
ALWAYS_EXPANDED = 20 * MEGABYTE
MAX_MEMBERS = 10_000
MAX_ZIP_DEPTH = 3  # Apple's privacy export is a zip in a zip in a zip
MAX_XML_DEPTH = 50
MAX_XML_CHILDREN = 2_500_000
MAX_JSON_VALUES = 10_000_000  # a value costs far more memory parsed than written

Kind = Literal["text", "m3u", "json", "xml", "zip", "workbook"]

_SAVE_AS = "save it as .xlsx or CSV"
_REFUSED_BYTES = {
    b"%PDF-": "a PDF: export the list as CSV",
    b"\xd0\xcf\x11\xe0": f"an old or password-protected Office file: {_SAVE_AS}, with no password",
    b"{\\rtf": "rich text (RTF): save it as plain text",
    b"SQLite format 3": "an SQLite database: export the table as CSV",
    b"bplist": "a binary property list: export the library as XML",
    b"\x1f\x8b": "a gzip archive: unpack it first",
    b"7z\xbc\xaf": "a 7z archive: unpack it first",
    b"Rar!\x1a": "a RAR archive: unpack it first",
}
_REFUSED_MEMBERS = {
    "content.xml": f"an OpenDocument file: {_SAVE_AS}",
    "Index/Document.iwa": f"a Numbers or Pages document: {_SAVE_AS}",
    "xl/workbook.bin": f"a binary workbook: {_SAVE_AS}",
    "word/document.xml": "a Word document: save it as plain text",
}
_LEAD = (
    r"(?:\s*+(?:```|//).*+)*+\s*+"  # so that a pasted or annotated file is refused, and not taken for text
)
_STARTS: dict[Kind, re.Pattern[str]] = {
    "json": re.compile(_LEAD + r'(?:\{\s*["}]|\[\s*(?:[\[{"]|\]\s*$))'),
    "xml": re.compile(_LEAD + r"<(?:\?xml|!DOCTYPE|!--|\w[\w.-]*(?:\s+[\w:]+\s*=|\s*>\s*<))", re.IGNORECASE),
    "m3u": re.compile(r"(?:.*\n)*?[ \t]*#EXT(?:M3U|INF)", re.IGNORECASE),
}


def kind_of(file: IO[bytes]) -> Kind:
    """Judged by what a seekable file holds. One of a kind that cannot be read is refused by name."""
    file.seek(0)
    start = file.read(16)
    for signature, what in _REFUSED_BYTES.items():
        if start.startswith(signature):
            raise TableError(f"the file is {what}")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with open_zip(file) as archive:
            names = archive.namelist()
        for name in _REFUSED_MEMBERS.keys() & names:
            raise TableError(f"the file is {_REFUSED_MEMBERS[name]}")
        return "workbook" if "xl/workbook.xml" in names else "zip"
    with open_text(file) as text:
        opening = text.read(4096).replace("\ufeff", "")
    return next((kind for kind, pattern in _STARTS.items() if pattern.match(opening)), "text")


class Expansion:
    """How much one file, and every zip inside it, may still unpack to."""

    def __init__(self, file: IO[bytes]) -> None:
        self._limit = min(max(file.seek(0, SEEK_END) * MAX_EXPANSION, ALWAYS_EXPANDED), MAX_EXPANDED)
        self._bytes = self._members = 0

    def charge(self, members: Collection[ZipInfo]) -> None:
        """`zipfile` gives no more bytes than a member declares, if it is stored or deflated."""
        self._bytes += sum(member.file_size for member in members)
        self._members += len(members)
        if self._bytes > self._limit:
            raise LimitError(f"the file unpacks to more than {self._limit // MEGABYTE} MB: split it")
        if self._members > MAX_MEMBERS:
            raise LimitError(f"the zip holds more than {MAX_MEMBERS:,} files: split it")
        if any(member.flag_bits & 1 for member in members):
            raise TableError("the zip has a password: unpack it first")
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise TableError("the zip is packed in an unusual way: unpack it first")


@contextmanager
def open_zip(file: IO[bytes]) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise TableError(f"the zip or workbook is damaged or incomplete ({error})") from None


def unzip(
    file: IO[bytes], wanted: Callable[[PurePosixPath], bool], expansion: Expansion, depth: int = 1
) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    """The wanted files of a zip and of the zips in it. Each is closed when the next is asked for."""
    if depth > MAX_ZIP_DEPTH:
        raise LimitError(f"zips are nested more than {MAX_ZIP_DEPTH} deep: unpack them first")
    with open_zip(file) as archive:
        paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in archive.infolist()}
        members = [
            member
            for member, path in paths.items()
            if not (member.is_dir() or path.name.startswith((".", "~$")))
            and (path.suffix.lower() == ".zip" or wanted(path))
        ]
        expansion.charge(members)
        for member in members:
            with archive.open(member) as packed, TemporaryFile() as copy:
                shutil.copyfileobj(packed, copy)
                if paths[member].suffix.lower() == ".zip":
                    yield from unzip(copy, wanted, expansion, depth + 1)
                else:
                    yield paths[member], copy


def read_json(file: IO[bytes]) -> Any:
    with open_text(file) as stream:
        text = stream.read().lstrip("\ufeff")
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise LimitError(f"the JSON has more than {MAX_JSON_VALUES:,} values: split it")
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise TableError(f"the file is not valid JSON: {error}") from None


def xml_root(file: IO[bytes]) -> str:
    """The name of the root element, once the whole file has proved well-formed and within the limits."""
    root, children = "", [0]

    def start(name: str, _attributes: object) -> None:
        nonlocal root
        root = root or name.rpartition(" ")[2]
        children[-1] += 1
        if len(children) > MAX_XML_DEPTH:
            raise LimitError(f"the XML is nested more than {MAX_XML_DEPTH} deep")
        if children[-1] > MAX_XML_CHILDREN:
            raise LimitError(f"an XML element has more than {MAX_XML_CHILDREN:,} children")
        children.append(0)

    def declared(*_declaration: object) -> None:
        raise LimitError("the XML declares entities or attributes of its own, which no export does")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: children.pop()
    parser.EntityDeclHandler = parser.AttlistDeclHandler = declared
    file.seek(0)
    with _reading_xml():
        while chunk := file.read(MEGABYTE):
            parser.Parse(chunk)
        parser.Parse(b"", True)
    return root


def xml_elements(file: IO[bytes], *paths: str) -> Iterator[tuple[str, Element]]:
    """The elements at these paths below the root, such as `trackList/track`, each with its path.

    Names lose their namespace, and only one such element is in memory at a time. Call `xml_root` first.
    """
    file.seek(0)
    ancestors: list[tuple[str, Element]] = []
    inside = 0  # how deep within a wanted element
    with _reading_xml():
        for event, element in iterparse(file, ("start", "end")):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                if inside:
                    inside += 1
                    continue
                path = f"{ancestors[-1][0]}/{element.tag}".lstrip("/") if ancestors else ""
                ancestors.append((path, element))
                inside = int(path in paths)
            elif inside > 1:
                inside -= 1
            else:
                path, _ = ancestors.pop()
                if inside:
                    inside = 0
                    yield path, element
                if ancestors:
                    ancestors[-1][1].remove(element)


@contextmanager
def _reading_xml() -> Iterator[None]:
    try:
        yield
    except TableError:
        raise
    except (expat.ExpatError, SyntaxError, LookupError, ValueError) as error:  # the last two: its encoding
        raise TableError(f"the file is not valid XML: {error}") from None
