import pytest

from benchmarks.matching import CASES, load, real_sets, score
from bridgebeats.music.matching.cases import Case

KNOWN_MISS = pytest.mark.xfail(reason="the matcher does not get this one right", strict=True)
ROWS = [
    pytest.param(row, id=f"{path.stem}:{row['id']}", marks=[KNOWN_MISS] if row.get("known_miss") else [])
    for path in sorted(CASES.glob("*.jsonl"))
    for row in load(path)
]


@pytest.mark.parametrize("row", ROWS)
def test_a_labelled_case_gets_its_answer_in_either_order(row):
    for candidates in (row["candidates"], row["candidates"][::-1]):
        chosen, decision = Case.model_validate(row | {"candidates": candidates}).decide()
        assert chosen in (row["expect"] or [None]), decision.reasons


@pytest.mark.parametrize(
    ("name", "found", "wrong"),
    [
        ("One ISRC on two stores, code withheld", 0.99, 0),
        ("One ISRC under differing names", 0.98, 0),
        ("The same, with East Asian names", 0.93, 0),
        ("A listing against its own name", 0.93, 0),
        ("Other versions and similar titles", 0, 0.056),
        ("Typed names", 0.965, 0),
        ("Video titles", 0.96, 0),
    ],
)
def test_real_cases_are_found_and_seldom_linked_wrongly(name, found, wrong):
    rows = real_sets()[name]
    if not rows:
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is unset")
    measured = score(rows)
    assert measured.found >= found * measured.findable, measured.failures
    assert measured.wrong <= wrong * measured.cases, measured.failures
