"""The matcher's accuracy on every labelled set, and its speed beside beets' `track_distance`."""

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
from bridgebeats.music.models import Music

CASES = Path(__file__).parent.parent / "tests" / "matching"
TARGETS = {
    "cases": "95% right, 1.5% wrong",
    "listings": "F1 0.96",
    "names": "96% found, 0.2% wrong",
    "titles": "88% found, 0.5% wrong",
}
Row = dict[str, Any]
Question = tuple[Music, list[Music]]


class Score(NamedTuple):
    cases: int
    right: float
    found: float
    """Of the cases that hold a right candidate."""
    wrong: float
    """Given a wrong link, of all cases."""
    f1: float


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


def real_names(fault: str) -> list[Row]:
    return [row for row in real_cases("real-names.jsonl") if row["fault"] == fault]


def labelled_sets() -> dict[str, list[Row]]:
    return {
        "hard cases": load(CASES / "hard-cases.jsonl"),
        "further hard cases": load(CASES / "more-cases.jsonl"),
        "store listings": load(CASES / "store-listings.jsonl"),
        "further video titles": load(CASES / "video-titles.jsonl"),
        "real typed names": real_names("typed_name"),
        "real video titles": real_names("video_title"),
    }


def score(rows: list[Row]) -> Score:
    answers = [(Case.model_validate(row).decide()[0], row["expect"]) for row in rows]
    found = sum(chosen in expected for chosen, expected in answers)
    linked = sum(chosen is not None for chosen, _ in answers)
    findable = sum(bool(expected) for _, expected in answers)
    declined = sum(chosen is None and not expected for chosen, expected in answers)
    total = len(rows)
    return Score(
        total,
        (found + declined) / total,
        found / findable,
        (linked - found) / total,
        2 * found / (linked + findable),
    )


def report_accuracy() -> None:
    for name, rows in labelled_sets().items():
        if not rows:
            print(f"{name}: skipped, BRIDGEBEATS_PUBLIC_DATA is unset")
            continue
        s = score(rows)
        print(
            f"{name}: {s.cases} cases, {s.right:.1%} right, {s.found:.1%} found, {s.wrong:.1%} wrong,"
            f" F1 {s.f1:.3f} (target {TARGETS[name.split()[-1]]})"
        )


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def choose_all(questions: list[Question]) -> object:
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
    sets = {name: questions_in(rows) for name, rows in labelled_sets().items() if rows}
    coded = [source for source, _ in sets["hard cases"] if source.code]
    sets["same code and names"] = [(source, [replace(source)]) for source in coded]
    sets["same code, another album"] = [(source, [replace(source, album="Hits")]) for source in coded]
    for name, questions in sets.items():
        pairs = sum(len(candidates) for _, candidates in questions)
        both = (partial(choose_all, questions), beets_on(questions))
        # Turn about, so that a busy moment on the machine slows both.
        turns = [[cpu_seconds(work, 1) for work in both] for _ in range(rounds)]
        ours, peer = (min(times) / pairs * 1e6 for times in zip(*turns, strict=True))
        print(f"{name}: {ours:.1f} µs a pair, beets {peer:.0f} µs: {peer / ours:.1f}x (target 2x)")


def report_growth(rounds: int) -> None:
    for unit in ("(", "()", "(a) ", "(Live) ", "(feat. A) ", "a - ", ' "a', "夜(a)"):
        seconds = []
        for count in (1000, 10_000):
            source, listing = (Music(title=f"Song {unit * count}{end}", artists=("A",)) for end in "xy")
            seconds.append(cpu_seconds(partial(choose, source, [listing]), rounds))
        growth = seconds[1] / seconds[0]
        print(f"10,000 of {unit!r}: {seconds[1] * 1000:.0f} ms, {growth:.0f}x 1,000 (linear is 10x)")


def main(quick: bool) -> None:
    report_accuracy()
    report_speed(3 if quick else 9)
    report_growth(1 if quick else 3)


if __name__ == "__main__":
    main("--quick" in sys.argv)
