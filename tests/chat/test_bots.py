"""discord.py and aiogram against stand-in servers, with the real engine behind them."""

import json
from dataclasses import replace
from itertools import count

import pytest
from django.apps import apps
from django.core import serializers

from bridgebeats.lookups.models import Saga
from bridgebeats.simulator import discord, telegram
from bridgebeats.simulator.discord import Discord
from bridgebeats.simulator.telegram import Telegram
from tests.fixtures.engine import STORES
from tests.fixtures.waiting import wait_until

on_both = pytest.mark.parametrize("platform", [Discord, Telegram])


def reply_to(server, question, having=None):
    """The one reply, once it has that button."""
    wait_until(lambda: any(not having or having in post.buttons for post in server.replies[question]))
    [post] = server.replies[question]
    return post


def said(server, question):
    return json.dumps(reply_to(server, question).versions[-1], ensure_ascii=False)


@on_both
def test_a_link_is_answered_early_and_the_reply_grows(platform, start_bot, simulator, settings, redis_client):
    settings.BASE_URL = "https://music.example.com"
    server, track = start_bot(platform()), simulator.catalogue.track(0)
    simulator.stall("tidal")
    server.floods = 1

    question = server.say(
        10, f"a private remark @everyone {track.url('spotify')}?si=abc {track.url('spotify')}"
    )
    post = reply_to(server, question)
    assert "Search Tidal" in post.buttons
    assert track.title in said(server, question)
    assert "/artwork/" in said(server, question)
    simulator.release()

    assert reply_to(server, question, having="Tidal").buttons["Tidal"] == track.url("tidal")
    assert post.buttons.keys() >= {"Spotify", "Apple Music", "Deezer"}
    assert "Search Tidal" not in post.buttons
    assert post.buttons["Share page"].startswith(f"https://music.example.com/m/{Saga.objects.get().page_id}")
    assert len(post.versions) in (2, 3)
    rows = [row for model in apps.get_models() if model._meta.managed for row in model._base_manager.all()]
    stored = serializers.serialize("json", rows) + str(redis_client.keys())
    assert not [word for word in ("private remark", "a-listener", "770077007700") if word in stored]


@on_both
def test_only_a_direct_question_hears_of_a_miss(platform, start_bot, engine, simulator):
    engine.enable("deezer", "youtube", keyless=True)
    catalogue = simulator.use(replace(simulator.catalogue, missing={"deezer": 0.5}))
    tracks = [catalogue.track(index) for index in range(0, 400, 10)]
    song, no_song = (
        next(t for t in tracks if t.is_on("youtube") and t.is_on("deezer") == on) for on in (True, False)
    )
    server = start_bot(platform())

    ignored = [
        server.say(10, text)
        for text in ("Blur - Parklife", "https://www.deezer.com/artist/27", no_song.url("youtube"))
    ]
    assert "could not find" in said(server, server.command(20, no_song.url("youtube")))
    assert "artist" in said(server, server.say(30, "https://www.deezer.com/artist/27", private=True))
    assert "Post a music link" in said(server, server.command(40, " "))
    by_name = reply_to(server, server.command(50, f"{song.artists[0]} - {song.title}"), having="Deezer")
    assert by_name.buttons["Deezer"] == song.url("deezer")
    assert "Share page" not in by_name.buttons, "it would lead to 127.0.0.1"
    reply_to(server, server.say(10, song.url("youtube")), having="Deezer")
    assert [server.replies[question] for question in ignored] == [[], [], []]


@on_both
def test_only_the_named_chats_are_served_and_each_has_its_own_limit(
    platform, start_bot, engine, simulator, settings
):
    settings.DISCORD_ALLOWED_CHATS, settings.TELEGRAM_ALLOWED_CHATS = {10, 21}, {-10, -20}
    engine.tune(anonymous_per_minute=3)
    server, links = start_bot(platform()), [simulator.catalogue.track(n).url("tidal") for n in range(5)]

    unserved = server.say(30, links[4])
    assert "do not serve this chat" in said(server, server.command(30, links[4]))
    many = server.say(10, " ".join(links))
    wait_until(lambda: len(server.replies[many]) == 3)
    assert "limit of 3 lookups a minute" in said(server, server.command(10, links[0]))
    reply_to(server, server.say(20, links[0]), having="Tidal")
    assert (server.replies[unserved], Saga.objects.count()) == ([], 3)


@pytest.mark.guarantee(id="G15")
def test_a_busy_chat_does_not_hold_up_another(start_bot, engine, simulator):
    engine.enable("deezer")
    engine.tune(deezer_requests_per_second=10)
    server, links = start_bot(Discord()), map(simulator.catalogue.track, count())
    simulator.stall("deezer")
    engine.stop()

    busy = [server.say(10, next(links).url("deezer")) for _ in range(15)]
    wait_until(lambda: Saga.objects.count() == len(busy))
    quiet = server.say(20, (track := next(links)).url("deezer"))
    wait_until(lambda: Saga.objects.count() == len(busy) + 1)
    simulator.release()
    engine.start()

    reply_to(server, quiet)
    assert track.id("deezer") in str(simulator.log("deezer")[:4])


def test_discord_without_message_content_still_answers_mentions_and_its_menu(start_bot, simulator, caplog):
    server, link = start_bot(Discord(grants_content=False)), simulator.catalogue.track(0).url("spotify")

    from_a_bot = server.say(10, f"<@1> {link}", author=discord.PERSON | {"bot": True})
    reply_to(server, server.say(10, f"<@1> {link}"), having="Deezer")
    reply_to(server, server.menu(10, f"try {link}"), having="Deezer")

    assert server.replies[from_a_bot] == []
    assert [command["name"] for command in server.commands] == ["music", "Find this music"]
    assert "turn on Message Content Intent" in caplog.text


def test_telegram_reads_linked_words_and_replies_and_skips_old_messages(start_bot, simulator):
    server, link = start_bot(Telegram()), simulator.catalogue.track(0).url("spotify")
    quoted = {"message_id": 5, "date": 1, "chat": {"id": -30, "type": "supergroup"}, "caption": link}

    old = server.say(10, link, date=1)
    questions = [
        server.say(20, "this", entities=[{"type": "text_link", "offset": 0, "length": 4, "url": link}]),
        server.say(30, "/music", reply_to_message=quoted),
    ]

    for question in questions:
        reply_to(server, question, having="Deezer")
    assert "Post a music link" in said(server, server.say(40, "/start", private=True))
    assert server.replies[old] == []


def test_inline_mode_waits_for_typing_to_pause_and_never_searches_youtube(start_bot, engine, simulator):
    engine.enable(*STORES, "youtube")
    server, track = start_bot(Telegram()), simulator.catalogue.track(0)
    name = f"{track.artists[0]} - {track.title}"

    half_typed, whole = server.type_inline(name[:-2]), server.type_inline(name)
    assert reply_to(server, whole).buttons["Deezer"] == track.url("deezer")
    assert "could not find" in said(server, server.type_inline("Nobody At All - Nothing"))
    engine.settle()
    assert (server.replies[half_typed], Saga.objects.count(), simulator.calls("youtube")) == ([], 2, 0)

    reply_to(server, server.command(10, name))
    simulator.wait_for_calls(1, "youtube", "track-search")


def test_the_command_needs_only_a_token_and_one_bad_token_stops_only_its_own_bot(bare_service, simulator):
    wrong = f"{telegram.TOKEN}-revoked"
    with Discord() as server, Telegram() as other:
        bare_service.environment |= (
            simulator.keyless_environment() | server.environment() | other.environment()
        )
        bot = bare_service.spawn("bot", TELEGRAM_BOT_TOKEN=wrong)
        wait_until(lambda: server.ready or not bot.running, timeout=90)
        track = simulator.catalogue.track(0)

        assert reply_to(server, server.say(10, track.url("applemusic")), having="Deezer")
        wait_until(lambda: "Telegram refused TELEGRAM_BOT_TOKEN" in bot.output)
        assert bot.stop() == 0
    assert not [word for word in (wrong, discord.TOKEN, "Traceback") if word in bot.output]
