"""Removes what playout systems leave in a title: codes, file names, track numbers and further fields."""

import re

_FURTHER_FIELDS = re.compile(r"(?<=\S)(?: ?\|\|| ::)(?: .*|$)")
_EXTENSION = re.compile(r"\.(?:mp[234]|m4a|aac|flac|ogg|opus|wav|wma|aiff?)$", re.IGNORECASE)
# A number in base 62. Years, sizes and the like belong to the title.
_CODE = re.compile(
    r" \[(?!(?i:(?:19|20)\d\d|\d+(?:in|st|nd|rd|th|s|d)|2pac|10cc)\])"
    r"(?:\d[0-9A-Za-z]{1,3}|(?=\w*[a-z][A-Z])[0-9A-Za-z]{2,4})\]$"
)
_NUMBER_BEFORE_NAME = re.compile(r"^(?!(?i:03 greedo|04 limited))(?:0\d[.)]? |\d\d[.)] )(?=[^\W\d])")
_TRACK_NUMBER = re.compile(r"0\d{1,2}\.?|\d{1,3}\.")
_SMALL_NUMBER = re.compile(r"\d\d?")
_YEAR_OR_LENGTH = re.compile(r"(?:19|20)\d\d|\d{1,2}:\d\d")
_VERSION = re.compile(
    r"\b(?:live|(?:re)?mix|remaster(?:ed)?|edit|version|acoustic|mono|stereo|demo|instrumental)\b",
    re.IGNORECASE,
)


def strip_residue(text: str) -> str:
    """Further fields are dropped only after a whole `Artist - Title`."""
    if (fields := _FURTHER_FIELDS.search(text)) and " - " in text[: fields.start()]:
        text = text[: fields.start()]
    return strip_file_marks(text)


def strip_file_marks(text: str) -> str:
    return _EXTENSION.sub("", _CODE.sub("", text))


def names_among(parts: list[str]) -> list[str]:
    """The dash-separated parts of a title, without those that are neither artist nor title."""
    if len(parts) > 2 and _YEAR_OR_LENGTH.fullmatch(parts[-1]):
        parts = parts[:-1]
    # Before a version, a number is an artist and a repeated name is a song.
    has_spare_part = len(parts) > (3 if _VERSION.search(parts[-1]) else 2)
    if len(parts) > 3 and (_TRACK_NUMBER.fullmatch(parts[1]) or _SMALL_NUMBER.fullmatch(parts[1])):
        return parts[2:]  # after an album and a track number
    if _TRACK_NUMBER.fullmatch(parts[0]) or (has_spare_part and _SMALL_NUMBER.fullmatch(parts[0])):
        return parts[1:]
    first = _NUMBER_BEFORE_NAME.sub("", parts[0])
    return parts[1:] if has_spare_part and first.casefold() == parts[1].casefold() else [first, *parts[1:]]
