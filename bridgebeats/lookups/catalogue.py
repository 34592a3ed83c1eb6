"""The part of the catalogue that one transaction works with."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from bridgebeats import db
from bridgebeats.lookups.models import Artist, Item, Listing, ref_of
from bridgebeats.music.matching import choose, name_key, same_album
from bridgebeats.music.models import Link, Music
from bridgebeats.runtime import tunables

BORROWED_DETAILS = ("code", "album", "duration_ms", "artwork_url", "genres", "artist_ids")
"""What an item takes from a later provider if the first gave none."""

MOST_NAMESAKES = 20  # items under one code or name that the matcher is shown


class Catalogue:
    """Loads in bulk, answers from memory, and writes back what changed."""

    def __init__(self, now: datetime, using: str = "default") -> None:
        self.now = now
        self.items: dict[str, Item] = {}
        self.changed_items: dict[str, Item] = {}
        self._using = using
        self._listings: dict[str, dict[str, Listing]] = defaultdict(dict)
        self._changed_listings: dict[str, Listing] = {}
        self._by_ref: dict[str, dict[str, Listing]] = defaultdict(dict)
        self._by_name_or_code: dict[str, dict[str, Item]] = defaultdict(dict)
        self._genres: dict[str, list[str]] = {}

    def load(self, item_ids: Iterable[str | None]) -> None:
        missing = {id for id in item_ids if id and id not in self.items}
        # Listings first, so that without a lock no item is older than they are.
        for listing in db.select(Listing, "item_id", missing, using=self._using):
            self._index(listing)
        for item in db.select(Item, "id", missing, using=self._using):
            self.items[item.id] = item
            self._index_item(item)

    def search(self, *, refs: Collection[str], codes: Collection[str], names: Collection[str] = ()) -> None:
        """Load every item that `listed_as`, `described_as` or `home_of` could give for these."""
        listed = [listing.item_id for listing in db.select(Listing, "ref", refs)]
        described = db.select(Item, "code", codes) + db.select(Item, "name_key", names)
        self.load([*listed, *(item.id for item in described)])

    def listings(self, item: Item, country: str) -> dict[str, Listing]:
        """By provider."""
        return {one.provider: one for one in self._listings[item.id].values() if one.country == country}

    def shown(self, item: Item) -> Music:
        """An item's description, with its artists' genres if it has none of its own."""
        music = item.music
        if music.genres or not music.artist_ids:
            return music
        if any(id not in self._genres for id in music.artist_ids):
            ids = {id for one in self.items.values() if not one.music.genres for id in one.music.artist_ids}
            cached = db.select(Artist, "id", ids, using=self._using)
            self._genres = {id: [] for id in ids} | {artist.id: artist.genres for artist in cached}
        genres = tuple(dict.fromkeys(genre for id in music.artist_ids for genre in self._genres[id]))
        return replace(music, genres=genres) if genres else music

    def is_fresh(self, listing: Listing) -> bool:
        days = tunables.FRESH_DAYS if listing.url else tunables.MISS_DAYS
        return listing.pinned or (not listing.via and self.now - listing.checked_at < timedelta(days.value))

    def listed_as(self, ref: str) -> Item | None:
        """The item that most surely has this listing."""
        listings = self._by_ref[ref].values()
        best = max(listings, key=lambda one: (one.pinned, one.confidence, one.item_id), default=None)
        return self.items[best.item_id] if best else None

    def described_as(self, subject: Music) -> Item | None:
        """The item that a code or a name stands for."""
        namesakes = self._by_name_or_code[subject.code or name_key(subject)].values()
        items = [item for item in namesakes if same_album(subject, item.music)][:MOST_NAMESAKES]
        match = choose(subject, [item.music for item in items]).match if items else None
        return next((item for item in items if item.music is match), None)

    def holds(self, item: Item, hit: Music) -> bool:
        """Whether a provider's track or album is this item."""
        for listing in self._by_ref[ref_of_hit(hit)].values():
            if listing.item_id == item.id and (listing.pinned or listing.matched_by == "source"):
                return True
        return choose(item.music, [hit]).match is not None

    def home_of(self, hit: Music, provider: str) -> Item:
        """The item that a provider's track or album is, which is made if it is new."""
        if (item := self.listed_as(ref_of_hit(hit))) and self.holds(item, hit):
            return item
        if hit.code and (item := self.described_as(hit)) and not self._is_corrected(item, provider):
            return item
        item = db.new(Item, described_by=provider, refreshed_at=self.now)
        self.items[item.id] = item
        self._describe(item, hit)
        return item

    def learn(self, item: Item, hit: Music, provider: str) -> None:
        """Renew the description if this provider gave it, or else fill in what it lacks."""
        renewed = item.described_by in ("", provider)
        base, other = (replace(hit, link=None, elsewhere=()), item.music) if renewed else (item.music, hit)
        gaps = {name: getattr(other, name) for name in BORROWED_DETAILS if not getattr(base, name)}
        music = replace(base, **{name: value for name, value in gaps.items() if value})
        if renewed:
            item.described_by = provider
        if music != item.music or self.now - item.refreshed_at > timedelta(days=1):
            item.refreshed_at = self.now
            self._describe(item, music)

    def record(self, item: Item, provider: str, country: str, link: Link | None, **how: object) -> None:
        """Note where a provider lists an item, or that it does not. A correction stays as it is."""
        id = listing_id(item.id, provider, country)
        if (old := self._listings[item.id].get(id)) and old.pinned:
            return
        if old:
            self._by_ref[old.ref].pop(id, None)
        listing = db.new(
            Listing, id=id, item_id=item.id, provider=provider, country=country, checked_at=self.now, **how
        )
        if link:
            listing.ref, listing.url = ref_of(provider, item.music.kind, link.id), link.url
        self._changed_listings[id] = listing
        self._index(listing)

    @property
    def changed(self) -> bool:
        return bool(self.changed_items or self._changed_listings)

    def save(self) -> None:
        db.upsert(self.changed_items.values())
        db.upsert(self._changed_listings.values(), only_if="NOT old.pinned")

    def _is_corrected(self, item: Item, provider: str) -> bool:
        return any(one.pinned and one.provider == provider for one in self._listings[item.id].values())

    def _describe(self, item: Item, music: Music) -> None:
        if not item.description or (music.title, music.artists) != (item.music.title, item.music.artists):
            item.name_key = name_key(music)
        item.describe(music)
        self.changed_items[item.id] = item
        self._index_item(item)

    def _index_item(self, item: Item) -> None:
        for key in filter(None, (item.code, item.name_key)):
            self._by_name_or_code[key][item.id] = item

    def _index(self, listing: Listing) -> None:
        self._listings[listing.item_id][listing.id] = listing
        if listing.ref:
            self._by_ref[listing.ref][listing.id] = listing


def listing_id(item_id: str, provider: str, country: str) -> str:
    return f"{item_id}:{provider}:{country}"


def ref_of_hit(hit: Music) -> str:
    return ref_of(hit.link.provider, hit.kind, hit.link.id) if hit.link else ""
