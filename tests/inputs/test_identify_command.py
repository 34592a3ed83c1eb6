import json

from django.core.management import call_command


def test_identify_prints_one_json_line_for_each_input_in_order(capsys):
    call_command("identify", "https://tidal.com/track/5/u", "tidal.com/artist/8", "caf\udce9", "--json")
    track, artist, words = map(json.loads, capsys.readouterr().out.splitlines())
    assert track.items() >= {"input": "https://tidal.com/track/5/u", "provider": "tidal", "id": "5"}.items()
    assert (artist["kind"], artist["id"]) == ("unsupported", None)
    assert "artist" in artist["reason"]
    assert (words["kind"], words["provider"]) == ("not_music", None)


def test_identify_explains_itself_to_a_person(capsys):
    call_command("identify", "Low - Words")
    assert "text: 'Words' by 'Low'" in capsys.readouterr().out
