"""The matcher's accuracy on every labelled set, and its speed beside beets' `track_distance`.

A third of the real cases shape no rule. `--held-out` scores them too: use it to report, never to tune.
"""

import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bridgebeats.music.matching import choose
from bridgebeats.music.matching.cases import Case
from bridgebeats.music.matching.titles import forget_notes
from bridgebeats.music.models import Music

CASES = Path(__file__).parent.parent / "tests" / "matching"
REAL_SETS = {
    "One ISRC on two stores, code withheld": ("isrc_apple", "isrc_deezer"),
    "One ISRC under differing names": ("isrc_kept",),
    "The same, with East Asian names": ("aliases_coded",),
    "A listing against its own name": ("own_name",),
    "Other versions and similar titles": ("versions", "close_versions", "neighbours"),
    "Typed names": ("typed_name",),
    "Video titles": ("video_title",),
}
REAL_FILES = ("real-listings.jsonl", "real-names.jsonl")
Row = dict[str, Any]
Question = tuple[Music, list[Music]]


class Score(NamedTuple):
    cases: int
    findable: int
    """The cases that hold a right candidate."""
    found: int
    wrong: int
    failures: list[str]

    def __str__(self) -> str:
        found = (
            f"found {self.found} of {self.findable} ({self.found / self.findable:.1%}), "
            if self.findable
            else ""
        )
        return f"{found}wrong link in {self.wrong} of {self.cases} ({self.wrong / self.cases:.1%})"


def load(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_held_out(row: Row) -> bool:
    """A fixed third of the lead artists. It uses none of the matcher, so no change there can move a case."""
    lead = re.split(r",|&| feat| ft\.", "".join(row["source"]["artists"][:1]).lower())[0].strip()
    return int(hashlib.sha256(lead.encode()).hexdigest(), 16) % 3 == 0


def real_cases(file: str, *, held_out: bool = False) -> list[Row]:
    folder = os.environ.get("BRIDGEBEATS_PUBLIC_DATA")
    rows = load(Path(folder) / file) if folder else []
    return [row for row in rows if is_held_out(row) == held_out]


def real_sets(*, held_out: bool = False) -> dict[str, list[Row]]:
    rows = [row for file in REAL_FILES for row in real_cases(file, held_out=held_out)]
    return {name: [row for row in rows if row["fault"] in faults] for name, faults in REAL_SETS.items()}


def score(rows: list[Row]) -> Score:
    """A candidate that the labels call unsure is neither right nor wrong, so such a case is left out."""
    answers = [(row, Case.model_validate(row).decide()[0]) for row in rows]
    answers = [(row, chosen) for row, chosen in answers if chosen not in row.get("unsure", ())]
    return Score(
        len(answers),
        sum(bool(row["expect"]) for row, _ in answers),
        sum(chosen in row["expect"] for row, chosen in answers),
        sum(chosen not in (None, *row["expect"]) for row, chosen in answers),
        [row["id"] for row, chosen in answers if chosen not in (row["expect"] or [None])],
    )


def report_accuracy(*, held_out: bool) -> None:
    parts = {
        "held out": real_sets(held_out=True) if held_out else {},
        "tuned on": real_sets(),
        "model-labelled": {path.stem: load(path) for path in sorted(CASES.glob("*.jsonl"))},
    }
    if not any(parts["tuned on"].values()):
        print("real cases: skipped, BRIDGEBEATS_PUBLIC_DATA is unset")
    for part, sets in parts.items():
        for name, rows in sets.items():
            if rows:
                measured = score(rows)
                print(f"{name} ({part}): {measured}", *(measured.failures if part == "held out" else ()))


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def choose_all(questions: list[Question]) -> object:
    forget_notes()  # No round gains from the one before.
    return [choose(source, candidates) for source, candidates in questions]


def beets_on(questions: list[Question]) -> Callable[[], object]:
    from beets.autotag import TrackInfo, track_distance
    from beets.library import Item

    def fields(music: Music) -> dict[str, Any]:
        return {
            "title": music.title,
            "artist": ", ".join(music.artists),
            "length": (music.duration_ms or 0) / 1000,
        }

    prepared = [(Item(**fields(s)), [TrackInfo(**fields(c)) for c in cs]) for s, cs in questions]
    return lambda: [track_distance(item, info, True).distance for item, infos in prepared for info in infos]


def questions_in(rows: list[Row]) -> list[Question]:
    cases = map(Case.model_validate, rows)
    return [(c.source.as_music(c.kind), [x.as_music(c.kind) for x in c.candidates]) for c in cases]


def report_speed(rounds: int) -> None:
    rows = {file: real_cases(file) + real_cases(file, held_out=True) for file in REAL_FILES}
    rows |= {path.name: load(path) for path in sorted(CASES.glob("*.jsonl"))}
    sets = {name: questions_in(cases) for name, cases in rows.items() if cases}
    coded = [source for source, _ in sets["hard-cases.jsonl"] if source.code and source.kind == "track"]
    sets["same code and title"] = [(source, [replace(source, album="Hits")]) for source in coded]
    sets["same code, another spelling"] = [
        (source, [replace(source, title=f"{source.title} (Remastered)", album="Hits")]) for source in coded
    ]
    for name, questions in sets.items():
        pairs = sum(len(candidates) for _, candidates in questions)
        both = (partial(choose_all, questions), beets_on(questions))
        # Turn about, so that a busy moment on the machine slows both.
        turns = [[cpu_seconds(work, 1) for work in both] for _ in range(rounds)]
        ours, peer = (min(times) / pairs * 1e6 for times in zip(*turns, strict=True))
        print(f"{name}: {ours:.1f} µs a pair, beets {peer:.0f} µs: {peer / ours:.1f}x")


def report_growth(rounds: int) -> None:
    for unit in ("(", "()", "(a) ", "(Live) ", "(feat. A) ", "a - ", ' "a', "夜(a)"):
        seconds = []
        for count in (1000, 10_000):
            source, listing = (Music(title=f"Song {unit * count}{end}", artists=("A",)) for end in "xy")
            seconds.append(cpu_seconds(partial(choose, source, [listing]), rounds))
        growth = seconds[1] / seconds[0]
        print(f"10,000 of {unit!r}: {seconds[1] * 1000:.0f} ms, {growth:.0f}x 1,000 (linear is 10x)")


def main(quick: bool, held_out: bool) -> None:
    report_accuracy(held_out=held_out)
    report_speed(3 if quick else 9)
    report_growth(1 if quick else 3)


if __name__ == "__main__":
    main("--quick" in sys.argv, "--held-out" in sys.argv)
