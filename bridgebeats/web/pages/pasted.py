"""Finds everything to look up in text that a person has pasted."""

from bridgebeats.music.inputs import MAX_INPUT_LENGTH, identify, tidy
from bridgebeats.music.links import find_links
from bridgebeats.music.models import Query


def queries_in(text: str) -> list[tuple[str, Query]]:
    """Each with the words to show for it. Never empty: what cannot be looked up says why."""
    if len(text) > MAX_INPUT_LENGTH:
        return [("", identify(text))]
    found = {query: words for line in text.splitlines() for query, words in _in_line(tidy(line))}
    # Beside a link, a line with a dash in it is its caption.
    skipped = ("not_music", "text") if any(query.provider for query in found) else ("not_music",)
    wanted = [(words, query) for query, words in found.items() if query.kind not in skipped]
    return wanted or [(tidy(text), identify(text))]


def _in_line(line: str) -> list[tuple[Query, str]]:
    links = [(link, link.url or word) for word in line.split() for link in find_links(word)]
    return links or ([(identify(line), line)] if line else [])
