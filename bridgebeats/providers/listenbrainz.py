"""ListenBrainz Labs: a bridge from a track's names to candidates on Spotify and Apple Music."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from anyascii import anyascii
from pydantic import AliasChoices, ConfigDict, Field, RootModel

from bridgebeats.music.links import link_to, read_link
from bridgebeats.music.models import Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import MOST_CANDIDATES, Replies, StandardProvider, Step, UnavailableError
from bridgebeats.providers.http import Endpoint
from bridgebeats.providers.musicbrainz import CONTACT_ADVICE, read_contact, user_agent
from bridgebeats.providers.wire import Items, Wire

THROTTLE_SECONDS = 10.0
LONGEST_NAME = 250
ROUTES = {"applemusic": "apple-music-id-from-metadata", "spotify": "spotify-id-from-metadata"}
FIELDS = ("artist_name", "release_name", "track_name")
SAMPLE = "Lady Gaga Bruno Mars\tDie With A Smile\tDie With A Smile"


class Row(Wire):
    ids: tuple[str, ...] = Field(validation_alias=AliasChoices("spotify_track_ids", "apple_music_track_ids"))


class Rows(RootModel[Items[Row]], Wire):
    model_config = ConfigDict(defer_build=True)


class ListenBrainz(StandardProvider):
    """An operation is `SERVICE-ids`, and a value is an artist, a release and a title with tabs between."""

    name = "listenbrainz"
    label = site_name(name)
    defaults = {"LISTENBRAINZ_LABS_URL": "https://labs.api.listenbrainz.org", "MUSICBRAINZ_CONTACT": ""}
    samples = {f"{service}-ids": (SAMPLE,) for service in ROUTES}
    batch_sizes = dict.fromkeys(samples, 50)
    requests_per_second = 1.0
    source_only = True
    serves_feeds = False

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        headers = {"User-Agent": user_agent(read_contact(environment))}
        self._api = Endpoint(self.label, self.settings["LISTENBRAINZ_LABS_URL"], headers)

    def propose(self, subject: Music, service: str) -> Sequence[Step]:
        """Names are compared exactly, and stores differ in whether a guest is one of the artists."""
        if subject.kind != "track" or service not in ROUTES or not (subject.title and subject.artists):
            return ()
        return [
            Step(f"{service}-ids", _value(artist, subject.album or "", subject.title), "search")
            for artist in dict.fromkeys((" ".join(subject.artists), subject.artists[0]))
        ]

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        """Of two inputs that ListenBrainz takes for equal, it can answer the second wrongly."""
        service = operation.removesuffix("-ids")
        names = {value: value.split("\t") for value in values}
        asked = {_normalised(*its_names): its_names for its_names in names.values()}
        rows = dict(zip(asked, self._rows(service, list(asked.values())), strict=True))
        # It tries again without the release, and inputs that differ only in that are then equal too.
        songs: Counter[str] = Counter()
        for key, (artist, _, title) in asked.items():
            songs[song := _normalised(artist, title)] += 1
            if songs[song] > 1 and not getattr(rows[key], "ids", None):
                rows[key] = None
        return {
            value: _candidates(service, its_names[-1], row.ids)
            for value, its_names in names.items()
            if isinstance(row := rows[_normalised(*its_names)], Row)
        }

    def _rows(self, service: str, inputs: Sequence[Sequence[str]]) -> list[object]:
        body = [dict(zip(FIELDS, names, strict=True)) for names in inputs]
        reply = self._api.post_json(ROUTES[service], "json", body=body)
        if reply.status == 400:  # which is also how it reports a failure of its own
            raise UnavailableError(f"{self.label} answered HTTP 400")
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, CONTACT_ADVICE)
        rows: list[object] = list(reply.decode(Rows).root)
        if len(rows) != len(inputs):
            raise UnavailableError(f"{self.label} answered {len(rows)} of {len(inputs)} names")
        return rows


def _value(*names: str) -> str:
    return "\t".join(" ".join(name.split())[:LONGEST_NAME] for name in names)


def _normalised(*names: str) -> str:
    return anyascii(re.sub(r"\W", "", "".join(names))).lower()


def _candidates(service: str, title: str, ids: Sequence[str]) -> list[Music]:
    links = (link_to(service, "track", id) for id in dict.fromkeys(ids))
    valid = [link for link in links if read_link(link.url).id == link.id]
    return [Music(title=title, link=link) for link in valid[:MOST_CANDIDATES]]
