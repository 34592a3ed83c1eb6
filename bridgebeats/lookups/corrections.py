"""What an operator says about a recording. It is laid over answers and pages each time they are read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from bridgebeats import db
from bridgebeats.lookups.models import Correction, CorrectionKey, Saga, ref_of
from bridgebeats.lookups.signals import corrections_changed
from bridgebeats.lookups.stored import Json, LinkResult, music_from_json
from bridgebeats.music.links import read_service_link
from bridgebeats.music.matching import choose
from bridgebeats.music.models import Link
from bridgebeats.music.services import LABELS

ABSENT = "the operator says it is not on this service"


class Recording(NamedTuple):
    """What a saga or a page knows of its music, in one country."""

    description: Json
    country: str
    page_id: str | None
    anchors: Sequence[str]
    """The refs of the records that identified it."""
    refs: Mapping[str, str]
    """By service, every record that was taken for it."""
    codes: Collection[str]
    """Those records' codes."""


def recording_of(saga: Saga) -> Recording:
    """For a saga whose music is known."""
    music, findings = saga.progress["music"], saga.progress["findings"]
    links = {name: link for one in findings.values() for name, link in one.get("elsewhere", {}).items()}
    links |= {name: one["link"] for name, one in findings.items() if "link" in one}
    refs = {name: ref_of(name, music["kind"], link["id"]) for name, link in links.items()}
    anchors = list(filter(None, [saga.progress["anchor"]]))
    codes = [one["code"] for one in findings.values() if "code" in one]
    return Recording(music, saga.country, saga.page_id, anchors, refs, codes)


def applying_to(
    recordings: Sequence[Recording], using: str = DEFAULT_DB_ALIAS
) -> list[dict[str, Correction]]:
    """For each recording, its corrections by service. Of two for one service, the later holds."""
    keys = [_keys(recording) for recording in recordings]
    ids = defaultdict(set)
    for row in db.select(CorrectionKey, "key", {key for some in keys for key in some}, using=using):
        ids[row.key].add(row.correction_id)
    if not ids:
        return [{} for _ in recordings]
    known = Correction.objects.using(using).prefetch_related("keys").in_bulk(set().union(*ids.values()))
    return [
        {
            correction.provider: correction
            for id in sorted({id for key in some for id in ids.get(key, ())} & known.keys())
            if _applies(correction := known[id], recording)
        }
        for recording, some in zip(recordings, keys, strict=True)
    ]


def correct(links: Mapping[str, LinkResult], corrections: Mapping[str, Correction]) -> dict[str, LinkResult]:
    corrected = dict(links)
    for service, correction in corrections.items():
        if correction.url:
            link = correction.link_id, correction.url
            corrected[service] = {"id": link[0], "url": link[1], "matched_by": "manual", "confidence": 1.0}
        else:
            corrected.pop(service, None)
    return corrected


def pin(recording: Recording, address: str) -> str:
    """Make this the recording's link on its service, which is returned. Raises ValueError with the reason."""
    kind = recording.description["kind"]
    if not (link := read_service_link(address.strip(), kind)):
        raise ValueError(f"That is not the full address of {'an album' if kind == 'album' else 'a track'}.")
    _replace(recording, link)
    return link.provider


def mark_absent(recording: Recording, service: str) -> None:
    if service not in LABELS:
        raise ValueError(f"There is no service named {service!r}.")
    _replace(recording, Link(service, "", ""))


def withdraw(correction: Correction) -> None:
    """What the providers said shows again at once."""
    with db.writing():
        correction.delete()
    corrections_changed.send_robust(None)


def _replace(recording: Recording, link: Link) -> None:
    """The record that is being corrected may be other music, so the correction is not filed under it."""
    others = {service: ref for service, ref in recording.refs.items() if service != link.provider}
    with db.writing():
        while earlier := applying_to([recording])[0].get(link.provider):
            earlier.delete()
        correction = Correction.objects.create(
            page_id=recording.page_id or "",
            description=recording.description,
            anchor=next(iter(recording.anchors), ""),
            provider=link.provider,
            country=recording.country,
            link_id=link.id,
            url=link.url,
            made_at=timezone.now(),
        )
        keys = _keys(recording._replace(refs=others))
        CorrectionKey.objects.bulk_create(CorrectionKey(correction=correction, key=key) for key in keys)
    corrections_changed.send_robust(None)


def _keys(recording: Recording) -> set[str]:
    keys = {
        recording.page_id,
        recording.description.get("code"),
        *recording.anchors,
        *recording.refs.values(),
    }
    return set(filter(None, keys))


def _applies(correction: Correction, recording: Recording) -> bool:
    """Whether the two are about the same recording.

    Under different codes, each must have found the other. A service that has only a re-recording gives that
    to lookups of both, so one shared record proves nothing.
    """
    if correction.country != recording.country:
        return False
    if correction.page_id == recording.page_id or correction.anchor in recording.anchors:
        return True
    ours, theirs = recording.description.get("code"), correction.description.get("code")
    if ours and ours == theirs:
        return bool(
            choose(music_from_json(correction.description), [music_from_json(recording.description)]).match
        )
    it_found_ours = any(row.key in recording.anchors for row in correction.keys.all())
    we_found_its = correction.anchor in recording.refs.values() or theirs in recording.codes
    return (it_found_ours and we_found_its) if ours and theirs else (it_found_ours or we_found_its)
