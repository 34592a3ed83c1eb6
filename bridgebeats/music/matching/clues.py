"""A cheap test that spares most unrelated candidates from being parsed."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.classical import is_classical
from bridgebeats.music.matching.folding import fold, standardise, tidy
from bridgebeats.music.matching.sides import Side
from bridgebeats.music.matching.titles import Title

CLUE_LENGTH = 3


class Sieve:
    """Sorts out which readings of a source a candidate's title could match."""

    def __init__(self, readings: list[Side]) -> None:
        self.clues = [(reading, _clues(reading.title)) for reading in readings]

    def readings_like(self, title: str) -> list[Side]:
        words = fold(tidy(title))
        letters = "".join(words + standardise(words))
        if not letters.isascii():
            return [reading for reading, _ in self.clues]
        found = []
        for reading, fragments in self.clues:
            for fragment in fragments:
                if fragment in letters:
                    found.append(reading)
                    break
        return found


def _clues(title: Title) -> set[str]:
    """Fragments, one of which any listing of this title has."""
    if not title.key.isascii() or not title.words or is_classical(title):
        return {""}
    name = "".join(title.words[1:] if title.words[0] in vocabulary.ARTICLES else title.words)
    fragments = {name[:CLUE_LENGTH], name[-CLUE_LENGTH:]}
    for subtitle in map("".join, title.subtitles):
        fragments |= {subtitle[:CLUE_LENGTH], subtitle[-CLUE_LENGTH:]}
    return fragments
