import pytest

from benchmarks.matching import CASES, load, real_names, score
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
    ("fault", "found", "wrong"), [("typed_name", 0.96, 0.002), ("video_title", 0.88, 0.005)]
)
def test_real_names_are_found_and_seldom_linked_wrongly(fault, found, wrong):
    rows = real_names(fault)
    if not rows:
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is unset")
    measured = score(rows)
    assert measured.found >= found
    assert measured.wrong <= wrong
