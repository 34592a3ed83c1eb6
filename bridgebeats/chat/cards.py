"""What a reply shows, in no platform's terms."""

from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings

from bridgebeats import lookups
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS
from bridgebeats.web.strangers import without_settings

LONGEST_NAME = 120  # escaped, it still fits the 256 characters of a Discord title
LONGEST_NOTE = 500
LONGEST_ADDRESS = 512  # Discord refuses a whole message for one longer button


class Button(NamedTuple):
    label: str
    url: str


@dataclass(frozen=True)
class Card:
    """Some music. Its names are outside text, which an adapter must keep from becoming markup."""

    title: str
    artists: str
    artwork_url: str | None
    buttons: tuple[Button, ...]


Reply = Card | str
"""A card, or a note that says why there is none."""


def reply_for(answer: lookups.Answer) -> Reply:
    result = answer.shown()
    if result["title"] is None:
        return _cut(_why_nothing(result), LONGEST_NOTE)
    buttons = [Button(LABELS[name], link["url"]) for name, link in result["links"].items()]
    buttons += [Button(f"Search {LABELS[name]}", url) for name, url in result["search_urls"].items()]
    if settings.BASE_URL and result["page_url"]:  # otherwise it would lead to the reader's own machine
        buttons.append(Button("Share page", result["page_url"]))
    return Card(
        _cut(result["title"], LONGEST_NAME) or "Untitled",
        _cut(", ".join(result["artists"]), LONGEST_NAME),
        result["artwork_url"],
        tuple(button for button in buttons if len(button.url) <= LONGEST_ADDRESS),
    )


def _why_nothing(result: lookups.Result) -> str:
    """A failure's own reason is for the operator, and may name settings."""
    match result["status"]:
        case "not_found":
            return "I could not find that music."
        case "unsupported":
            return without_settings(f"I cannot look that up: {result['reason']}.")
    return "The music services are not answering. Try again in a minute."


def _cut(text: str, length: int) -> str:
    text = tidy(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"
