"""ISRCs and barcodes, each in the one form in which we compare them."""

import re

_ISRC = re.compile(r"[A-Z]{2}[A-Z0-9]{3}[0-9]{7}")
_SEPARATORS = re.compile(r"[\s\-\u2010-\u2015]")


def compact(text: str) -> str:
    """A code without the spaces and hyphens that it is printed with."""
    return _SEPARATORS.sub("", text)


def read_isrc(text: str) -> str | None:
    """The ISRC in upper case without hyphens, or None if it is malformed or a placeholder."""
    code = compact(text)
    if not code.isascii() or not _ISRC.fullmatch(code := code.upper()):
        return None
    # Labels fill the field with these when they have no code, so they match unrelated tracks.
    return None if code.endswith("0000000") or code.startswith("XXXXX") else code


def canonical_barcode(text: str) -> str | None:
    """One form for every padding. The check digit is not tested: catalogues hold wrong ones."""
    digits = compact(text).lstrip("0")
    if not (digits.isascii() and digits.isdigit() and 6 <= len(digits) <= 14):
        return None
    return digits.zfill(12)


def read_barcode(text: str) -> str | None:
    """A UPC or EAN as a person gives it, perhaps without its leading zero. The check digit must fit."""
    code = canonical_barcode(text)
    if code is None or not 11 <= len(compact(text)) <= 14:
        return None
    total = sum(map(int, code[-1::-2])) + 3 * sum(map(int, code[-2::-2]))
    return code if total % 10 == 0 else None
