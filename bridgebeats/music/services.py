"""The services that music is found on."""

LABELS = {
    "applemusic": "Apple Music",
    "deezer": "Deezer",
    "tidal": "Tidal",
    "spotify": "Spotify",
    "musicbrainz": "MusicBrainz",
    "youtube": "YouTube Music",
    "qobuz": "Qobuz",
    "bandcamp": "Bandcamp",
    "soundcloud": "SoundCloud",
    "amazonmusic": "Amazon Music",
}
