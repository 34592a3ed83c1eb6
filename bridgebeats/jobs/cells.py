"""Values as exporters write them and as spreadsheets leave them."""

import re

from bridgebeats.music.inputs import tidy

_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([=+@-].*|[0-9]+)""")
_NO_VALUE = frozenset({"-", "n/a", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "\\N"})
_GROUPED = re.compile(r"[0-9]{1,3}(?:[,.' ][0-9]{3})+")
_DECIMAL = re.compile(r"([0-9]{1,14})(?:[.,]([0-9]{1,20}))? ?(ms|s|sec)?")
_CLOCK = re.compile(r"(?:([0-9]{1,2}):)?([0-9]{1,3}):([0-5][0-9])(?:[.,][0-9]+)?")
_YES_OR_NO = dict.fromkeys(("true", "yes", "1", "explicit"), True) | dict.fromkeys(
    ("false", "no", "0", "clean"), False
)


def plain(cell: str) -> str:
    """The cell without the marks that keep a spreadsheet from reading it as a number or formula."""
    text = tidy(cell)
    if marked := _KEPT_AS_TEXT.fullmatch(text):
        return marked[1] or marked[2] or ""
    return "" if text in _NO_VALUE else text


def whole_number(text: str) -> str:
    """Digits that a spreadsheet has grouped or given decimals. Other text is left as it is."""
    if _GROUPED.fullmatch(text):
        return re.sub("[^0-9]", "", text)
    number = _DECIMAL.fullmatch(text)
    return number[1] if number and not (number[2] or "").strip("0") else text


def read_length(text: str, unit: str | None = None) -> int | None:
    """Milliseconds, or None when in doubt: a wrong length would turn the right track down."""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        if hours and not seconds:  # a spreadsheet takes 3:45 for a time of day, and saves 03:45:00
            return None
        return ((hours * 60 + minutes) * 60 + seconds) * 1000 or None
    number = _DECIMAL.fullmatch(whole_number(text) if unit == "ms" else text)
    if not number:
        return None
    value = float(f"{number[1]}.{number[2] or 0}")
    unit = number[3] or unit or ("ms" if value >= 10_000 else "s" if value >= 30 else None)
    milliseconds = round(value if unit == "ms" else value * 1000)
    return milliseconds if unit and 1000 <= milliseconds < 86_400_000 else None


def read_artists(text: str, *, at_commas: bool) -> tuple[str, ...]:
    """A comma may be part of a name, so it separates only in exports that escape those."""
    names = re.split(r";|(?<!\\)," if at_commas else ";", text)
    return tuple(name for written in names if (name := written.replace("\\,", ",").strip()))


def country_code(text: str) -> str:
    """As people write it, which may still be no code."""
    return "GB" if text.upper() == "UK" else text.upper()


def read_flag(text: str) -> bool | None:
    return _YES_OR_NO.get(text.lower())
