import json

import pytest
from django.core.management import CommandError, call_command

SONG = {"title": "Old Pier", "artists": ["Tom Vane"]}
CASE = {"id": "one", "kind": "track", "source": SONG, "candidates": [{"id": "a", **SONG}]}


@pytest.fixture
def match(tmp_path):
    def run(text, *options, encoding="utf-8"):
        path = tmp_path / "cases.jsonl"
        path.write_text(text, encoding=encoding)
        call_command("match", str(path), *options)

    return run


def test_each_case_gets_one_json_line(match, capsys):
    live = CASE | {"id": 2, "candidates": [{**SONG, "id": "b", "title": "Old Pier (Live)"}]}
    match(f"\ufeff{json.dumps(CASE)}\r\n\r\n{json.dumps(live)}", "--json")
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == [
        {
            "id": "one",
            "match": "a",
            "confidence": 0.9,
            "reasons": ["same title", "same artist"],
            "codes": ["same_title", "same_artist"],
        },
        {
            "id": 2,
            "match": None,
            "confidence": 0,
            "reasons": ["only a live version"],
            "codes": ["other_version"],
        },
    ]


def test_codes_are_compared_however_they_are_written(match, capsys):
    album = {"id": "x", "kind": "album", "source": {"upc": "041424358660"}}
    match(json.dumps(album | {"candidates": [{"id": "a", "upc": "00041424358660"}]}))
    assert capsys.readouterr().out == "x: a (0.99): same barcode\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("not json", "line 1: expected one JSON object"),
        (json.dumps(CASE | {"kind": "podcast"}), "line 1: kind: "),
        (json.dumps(CASE | {"candidates": [SONG]}), "line 1: candidates.0.id: Field required"),
        (json.dumps(CASE | {"candidates": CASE["candidates"] * 1001}), "at most 1000 items"),
        ("x" * 1_000_001, "line 1 is longer than"),
    ],
    ids=["json", "kind", "id", "many", "long"],
)
def test_a_bad_line_is_named_and_the_rest_are_answered(match, capsys, line, cause):
    with pytest.raises(CommandError) as raised:
        match(f"{line}\n{json.dumps(CASE)}", "--json")
    printed = capsys.readouterr()
    assert raised.value.returncode == 2
    assert cause in printed.err
    assert [json.loads(line)["match"] for line in printed.out.splitlines()] == [None, "a"]


def test_an_unreadable_file_is_explained(match, tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        call_command("match", str(tmp_path / "missing"))
    with pytest.raises(CommandError, match="save it as UTF-8"):
        match(json.dumps(CASE), encoding="utf-16")
