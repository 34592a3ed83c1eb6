"""Finds everything that can be looked up in the text that a person has pasted."""

import re
from typing import NamedTuple

from bridgebeats.music.inputs import MAX_INPUT_LENGTH, identify, identify_typed, tidy
from bridgebeats.music.links import find_links
from bridgebeats.music.models import Query

BOX_LENGTH = MAX_INPUT_LENGTH + 1
"""A browser cuts a longer paste down to this, which is still refused, and which fits in an address."""
SHORTEST_CODE = 11  # characters; a shorter word among others is not taken for a mistyped code

_LIST_MARK = re.compile(r"[-*•–] |#?\d{1,3}[.):](?: |(?=[^\W\d]))|\d{1,2} - (?=.+ - )|0\d (?=.+ - )")
_WORD = re.compile(r"[^\s,;]+")
_TYPED = ("text", "share_page")  # what a line can be if it is the only one
_TOO_LONG = Query("unsupported", reason=f"the text is longer than {MAX_INPUT_LENGTH:,} characters")


class Pasted(NamedTuple):
    queries: dict[Query, str]
    """Each with the words to show for it. Never empty: what cannot be looked up says why."""
    other_lines: list[str]
    """Those in which nothing was recognised."""


def read(text: str) -> Pasted:
    if len(text.encode("utf-16-le", "replace")) // 2 >= BOX_LENGTH:  # as a browser counts
        return Pasted({_TOO_LONG: ""}, [])
    lines = {line: _in_line(line) for line in map(tidy, text.splitlines()) if line}
    if len(lines) == 1 and (typed := identify_typed(line := _without_list_mark(*lines))).kind in _TYPED:
        lines = {line: [one for one in _in_line(line) if one[0].kind != "text"] or [(typed, line)]}
    if queries := {query: words for found in lines.values() for query, words in found}:
        return Pasted(queries, [line for line, found in lines.items() if not found])
    return Pasted({identify(text): tidy(text)}, [])


def _without_list_mark(line: str) -> str:
    return line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line


def _in_line(line: str) -> list[tuple[Query, str]]:
    """Its links and codes, for which its other words are a caption. Failing those, a name."""
    line = _without_list_mark(line)
    whole = identify(line)
    if whole.kind in ("isrc", "upc"):
        return [(whole, line)]
    found = [one for word in line.split() for one in _in_word(word, among_names=whole.kind == "text")]
    return found or ([] if whole.kind == "not_music" else [(whole, line)])


def _in_word(word: str, *, among_names: bool) -> list[tuple[Query, str]]:
    if links := find_links(word):
        return [(link, link.url or word) for link in links]
    parts = (part.strip(".:!?()[]<>\"'“”‘’") for part in _WORD.findall(word))
    codes = ((identify(part), part) for part in parts if len(part) >= SHORTEST_CODE)
    kinds = ("isrc", "upc") if among_names else ("isrc", "upc", "unsupported")
    return [(code, part) for code, part in codes if code.kind in kinds]
