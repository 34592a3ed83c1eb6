"""Whether words that only one title carries, and that the vocabulary cannot explain, may name a version."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import Words, in_other_scripts
from bridgebeats.music.matching.notes import YEAR
from bridgebeats.music.matching.sides import Side
from bridgebeats.music.matching.titles import Title

_LABEL_WORD = re.compile(vocabulary.LABEL_WORD)


def check_qualifiers(pair: Pair) -> Finding | None:
    """No list holds every name for a version, so unknown words count as one until something vouches."""
    a, b = pair.source.title, pair.candidate.title
    if pair.same_code or not (a.subtitles or a.remarks or b.subtitles or b.remarks):
        return None
    # People and stations add all sorts of words to a name, and leave out a subtitle of any kind.
    informal = pair.source.is_informal
    ours = () if informal else _unexplained(pair.source, pair.candidate)
    theirs = _unexplained(pair.candidate, pair.source)
    if not (ours or theirs):
        return None
    words = ours or theirs
    # A lone word, such as "Restrung", is more often a version than a subtitle that someone left out.
    uncoded = not (pair.source.music.code or pair.candidate.music.code)
    vouched = (uncoded and pair.exact_length) or (informal and len(words) > 1)
    if not pair.other_code and (pair.same_place or (vouched and not _reads_as_label(words))):
        return doubt("an unexplained label on one side only", 0.02)
    if theirs:
        return veto(f"a version labelled “{_shown(theirs)}”")
    return veto(f"a version not labelled “{_shown(ours)}”")


def _unexplained(side: Side, other: Side) -> Words:
    """The first subtitle or remark that the other side lacks and that does not read as part of the name."""
    title = side.title
    known = {*other.title.all_words, *other.title.remarks, *other.title.details}
    if title.remarks and not known.issuperset(title.remarks):
        return title.remarks
    if title.key != other.title.key:
        return ()  # The title check has matched a subtitle to a name, or a respelling.
    labels = (words for words in title.subtitles if not _reads_as_name(words, title))
    return next((words for words in labels if words[-1] not in known), ())


def _reads_as_name(subtitle: Words, title: Title) -> bool:
    """Versions are named by nouns, after the title. A subtitle is a line of the song, or a translation."""
    if not vocabulary.THEME_WORDS.isdisjoint(subtitle) or title.sections[0] is subtitle:
        return True
    if subtitle[0] in vocabulary.LABEL_OPENERS or any(map(YEAR.fullmatch, subtitle)):
        return False
    if not vocabulary.SUNG_WORDS.isdisjoint(subtitle) or in_other_scripts(title.key[:1], subtitle[0][:1]):
        return True
    return any(len(word) > 2 for word in {*subtitle} & {*title.words} - vocabulary.FILLER)


def _reads_as_label(words: Words) -> bool:
    """Such as "At Home", "Solo on Air", "Lisbon 2019" and "Reshaped by Ola"."""
    return (
        words[0] in vocabulary.LABEL_OPENERS
        or words[0] in vocabulary.ARRANGEMENTS
        or words[-1] in vocabulary.VENUES
        or any(map(_LABEL_WORD.fullmatch, words))
    )


def _shown(words: Words) -> str:
    return " ".join(words[:6])[:60]
