"""Turning what a station sends into clean text.

chardet and ftfy take 35 MB, so they are imported only once there is a title to read.
"""

import re
import unicodedata
from urllib.parse import unquote_to_bytes

_USUAL_CHARSETS = ("utf-8", "cp1252", "cp1251")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PERCENT_ENCODED = re.compile(r"%20|%[0-9a-f]{2}%[0-9a-f]{2}", re.IGNORECASE)
_WORD = re.compile(r"\d+[.,]\d+|[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


def decode(data: bytes | str, charset: str = "") -> str:
    if isinstance(data, bytes):
        import chardet

        charset = charset or chardet.detect(data, include_encodings=_USUAL_CHARSETS)["encoding"] or "cp1252"
        data = data.decode(charset, "replace")
    return _UNSTORABLE.sub("", data)


def repair(text: str, charset: str = "") -> str:
    """Undoes percent-encoding, double encoding and HTML references, and tidies white space."""
    import ftfy

    if " " not in text.strip() and _PERCENT_ENCODED.search(text):
        text = decode(unquote_to_bytes(text), charset)
    # Punctuation and letter forms stay as the station wrote them.
    repairs = ftfy.TextFixerConfig(
        unescape_html=True, uncurl_quotes=False, fix_latin_ligatures=False, fix_character_width=False
    )
    return " ".join(ftfy.fix_text(text, repairs).split())


def words(text: str) -> tuple[str, ...]:
    """For comparing: no case, accents or punctuation. A frequency such as 98.1 is one word."""
    return tuple(_WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))))
