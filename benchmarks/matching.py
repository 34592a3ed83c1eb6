"""The matcher's accuracy on every labelled set, and its speed beside beets' `track_distance`."""

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bridgebeats.music.matching import choose
from bridgebeats.music.matching.cases import Case
from bridgebeats.music.models import Music

CASES = Path(__file__).parent.parent / "tests" / "matching"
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


def real_names(fault: str) -> list[Row]:
    folder = os.environ.get("BRIDGEBEATS_PUBLIC_DATA")
    rows = load(Path(folder) / "real-names.jsonl") if folder else []
    return [row for row in rows if row["fault"] == fault]


def is_held_out(row: Row) -> bool:
    """A third, by source, so that a source's cases with and without the right candidate stay together."""
    return hashlib.sha256(json.dumps(row["source"], sort_keys=True).encode()).digest()[0] % 3 == 0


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
    for name, rows, split, target in (
        ("hard cases", load(CASES / "hard-cases.jsonl"), True, "95% right, 1.5% wrong"),
        ("real typed names", real_names("typed_name"), True, "96% found, 0.2% wrong"),
        ("real video titles", real_names("video_title"), True, "88% found, 0.5% wrong"),
        ("further hard cases", load(CASES / "more-cases.jsonl"), False, "95% right, 1.5% wrong"),
        ("store listings", load(CASES / "store-listings.jsonl"), False, "F1 0.96"),
    ):
        print(f"{name} (target {target})" if rows else f"{name}: skipped, BRIDGEBEATS_PUBLIC_DATA is unset")
        held_out = [row for row in rows if split and is_held_out(row)]
        for label, part in (
            ("tuned on", [row for row in rows if row not in held_out]),
            ("set aside", held_out),
        ):
            if part:
                s = score(part)
                print(
                    f"  {label:>9}: {s.cases:4} cases  right {s.right:6.1%}  found {s.found:6.1%}"
                    f"  wrong {s.wrong:5.1%}  F1 {s.f1:.3f}"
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


def report_speed(rounds: int) -> None:
    for name, rows in (
        ("hard cases", load(CASES / "hard-cases.jsonl") + load(CASES / "more-cases.jsonl")),
        ("store listings", load(CASES / "store-listings.jsonl")),
        ("real typed names", real_names("typed_name")),
        ("real video titles", real_names("video_title")),
    ):
        cases = [Case.model_validate(row) for row in rows]
        questions = [(c.source.as_music(c.kind), [x.as_music(c.kind) for x in c.candidates]) for c in cases]
        if pairs := sum(len(candidates) for _, candidates in questions):
            ours = cpu_seconds(partial(choose_all, questions), rounds) / pairs * 1e6
            peer = cpu_seconds(beets_on(questions), rounds) / pairs * 1e6
            print(f"{name}: {ours:.0f} µs a pair, beets {peer:.0f} µs: {peer / ours:.1f}x (target 2x)")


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
    report_speed(2 if quick else 5)
    report_growth(1 if quick else 3)


if __name__ == "__main__":
    main("--quick" in sys.argv)
