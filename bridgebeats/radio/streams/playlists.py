"""PLS, M3U, XSPF and ASX. The content type is often wrong and the XML invalid, so the text decides."""

import re
from typing import NamedTuple

_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:#|\[(?:playlist|reference)|<|[a-z]{3,5}://|file\d)", re.IGNORECASE
)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_PLS_LINE = re.compile(r"(file|ref|title)(\d{1,9})\s*=(.*)", re.IGNORECASE)
_XML_ADDRESS = re.compile(
    r"""<location>\s*+(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>\s*)?</
      | <(?:entry)?ref\s[^<>]*?href\s*=\s*["']([^"'<>]*)""",
    re.IGNORECASE | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r'="[^"]*"')


class PlaylistEntry(NamedTuple):
    line: int
    url: str
    name: str = ""
    external_id: str = ""


def starts_like_playlist(start: bytes) -> bool:
    """Audio is joined in mid-frame, so its first byte can be anything."""
    return bool(_START.match(start)) and not _NOT_TEXT.search(start[:256])


def read_playlist(text: str) -> list[PlaylistEntry]:
    text = text.removeprefix("\ufeff")
    if text.lstrip().startswith("<"):
        return _xml(text)
    lines = [(number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
    return _pls(lines) or _m3u(lines)


def _xml(text: str) -> list[PlaylistEntry]:
    entries, line, at = [], 1, 0
    for found in _XML_ADDRESS.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        entries.append(PlaylistEntry(line, (found[1] or found[2] or "").strip().replace("&amp;", "&")))
    return entries


def _pls(lines: list[tuple[int, str]]) -> list[PlaylistEntry]:
    files, titles = [], {}
    for number, line in lines:
        if found := _PLS_LINE.fullmatch(line):
            index, value = int(found[2]), found[3].strip()
            if found[1].lower() == "title":
                titles[index] = value
            else:
                files.append((index, number, value))
    return [PlaylistEntry(number, url, titles.get(index, "")) for index, number, url in sorted(files)]


def _m3u(lines: list[tuple[int, str]]) -> list[PlaylistEntry]:
    entries = []
    name = external_id = ""
    for number, line in lines:
        directive, _, value = line.partition(":")
        if directive.upper() == "#EXTINF":
            name = _extinf_name(value)
        elif directive.upper() == "#RADIOBROWSERUUID":
            external_id = value.strip()
        elif line and not line.startswith(("#", "[")):
            entries.append(PlaylistEntry(number, line, name, external_id))
            name = external_id = ""
    return entries


def _extinf_name(value: str) -> str:
    """What follows the first comma outside attributes such as `group-title="Pop, Rock"`."""
    masked = _ATTRIBUTE.sub(lambda found: " " * len(found[0]), value)
    return value[masked.find(",") + 1 :].strip() if "," in masked else ""
