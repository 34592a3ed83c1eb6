"""Outside text stays text, and a message fits its platform's limits."""

import asyncio
import re

from hypothesis import given
from hypothesis import strategies as st

from bridgebeats import lookups
from bridgebeats.chat import discord, flood, telegram
from bridgebeats.chat.cards import reply_for
from bridgebeats.music.models import Music
from bridgebeats.music.services import search_urls
from bridgebeats.runtime.redaction import Redactor


def card_for(title, artist):
    music = Music(title=title, artists=(artist,))
    result = lookups.describe(music, "US", "complete")
    result["search_urls"] = search_urls(music, "US", ())
    return reply_for(lookups.Answer(result))


def on_discord(card):
    async def render():  # a view needs a running loop
        return discord._rendered(card)

    return asyncio.run(render())


def test_discord_shows_markup_as_it_is_written():
    name = "[free](https://example.com) <@&1> @everyone **x** ||y|| \\"
    embed = on_discord(card_for(name, name))["embed"]

    assert re.sub(r"\\(.)", r"\1", embed.description) == name
    assert not set(re.sub(r"\\.", "", embed.title + embed.description)) & set("[]<>@*|:\\")


def test_long_names_are_cut_and_cost_only_the_buttons_that_would_be_too_long():
    assert len(on_discord(card_for("*" * 900, "x"))["embed"].title) <= 256
    assert card_for("曲" * 100, "x").buttons == ()
    assert card_for("曲" * 10, "x").buttons


def test_telegram_gets_names_that_it_would_link_as_code():
    for name in ("@someone", "visit example.com", "/music", "#tag"):
        sent = telegram._rendered(card_for("🎵 <b>Song</b", name))
        assert sent["parse_mode"] is None
        last = sent["entities"][-1]
        assert (last.type, last.extract_from(sent["text"])) == ("code", name)


def test_a_failure_names_no_setting():
    for status in ("failed", "unsupported"):
        result = lookups.describe(None, "US", status)
        result["id"], result["reason"] = "lookup", "Tidal is not enabled: set TIDAL_CLIENT_ID"
        assert "TIDAL_CLIENT_ID" not in reply_for(lookups.Answer(result))


def test_a_token_is_hidden_in_logs(settings):
    settings.ENVIRONMENT = {"TELEGRAM_BOT_TOKEN": "12:a-secret"}
    assert Redactor()("POST /bot12:a-secret/getMe") == "POST /bot[hidden]/getMe"


@given(st.lists(st.floats(0, 5), min_size=25, max_size=60))
def test_a_groups_pace_exceeds_neither_limit(pauses):
    pace, now, calls = flood.Pace(flood.EACH_CHAT, flood.EACH_GROUP), 0.0, []
    for pause in pauses:
        now += pause + pace.seconds_to_wait(now + pause)
        pace.count(now)
        calls.append(now)

    for most, seconds in ((1, 1), (20, 60)):
        assert all(later - earlier > seconds for earlier, later in zip(calls, calls[most:], strict=False))
