from typing import Any

from django.db import migrations

from bridgebeats.radio.titles.parsing import is_ignored


def apply_ignore_lists(apps: Any, schema_editor: Any) -> None:
    stations, plays, ignored = (
        apps.get_model("radio", name).objects.using(schema_editor.connection.alias)
        for name in ("Station", "Play", "IgnoredSong")
    )
    for station in stations.exclude(ignore="").exclude(id__in=ignored.values("station")):
        phrases = tuple(station.ignore.splitlines())
        titles = plays.filter(station=station).values_list("song", "raw", "artist", "title").distinct()
        matching = {
            song
            for song, raw, artist, title in titles
            if is_ignored(raw, phrases) or is_ignored(f"{artist} - {title}", phrases)
        }
        ignored.bulk_create(ignored.model(station=station, song_id=song) for song in matching)


class Migration(migrations.Migration):
    dependencies = [
        ("radio", "0004_pushes_and_webhooks"),
    ]

    operations = [
        migrations.RunPython(apply_ignore_lists, migrations.RunPython.noop),
    ]
