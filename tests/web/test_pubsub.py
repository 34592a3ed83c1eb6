import asyncio
from contextlib import ExitStack, suppress

from bridgebeats.redis import PubSub, connect, running


def test_reads_that_begin_together_share_a_command_even_if_one_is_cancelled(redis_server, redis_client):
    redis_client.mset({"a": 1, "b": 2})
    redis_client.config_resetstat()

    async def scenario():
        async with PubSub(redis_server.url).open() as pubsub:
            leaver, *others = (asyncio.create_task(pubsub.reads.get(*names)) for names in ("a", "ba", "c"))
            await asyncio.sleep(0)
            leaver.cancel()
            assert await asyncio.gather(*others) == [[b"2", b"1"], [None]]
            redis_client.set("a", 3)
            assert await pubsub.reads.get("a") == [b"3"]

    asyncio.run(scenario())
    assert redis_client.info("commandstats")["cmdstat_mget"]["calls"] == 2


def test_listeners_share_a_subscription_that_outlives_a_restart_and_ends_with_them(spare_redis):
    pubsub = PubSub(spare_redis.url)

    async def subscribers():
        [(_, count)] = await pubsub.client.pubsub_numsub("news")
        return count

    async def scenario():
        inboxes = [asyncio.Queue(), asyncio.Queue()]
        async with asyncio.timeout(60), pubsub.open():
            with ExitStack() as listening:
                listening.enter_context(pubsub.listen("news", lambda message: 1 / 0))
                for inbox in inboxes:
                    listening.enter_context(pubsub.listen("news", inbox.put_nowait))
                assert [await inbox.get() for inbox in inboxes] == [None, None]
                assert await pubsub.client.publish("news", "one") == 1
                assert [await inbox.get() for inbox in inboxes] == [b"one", b"one"]

                await asyncio.to_thread(spare_redis.restart)

                assert await inboxes[0].get() is None
                await pubsub.client.publish("news", "two")
                while await inboxes[0].get() != b"two":
                    pass
            while await subscribers():
                await asyncio.sleep(0.01)

    asyncio.run(scenario())


def test_without_a_server_listeners_hear_what_this_process_publishes():
    url = "fakeredis://pubsub"

    async def scenario():
        inbox = asyncio.Queue()
        async with asyncio.timeout(60), PubSub(url).open() as pubsub:
            with pubsub.listen("news", inbox.put_nowait):
                assert await inbox.get() is None
                await asyncio.to_thread(connect(url).publish, "news", "one")
                assert await inbox.get() == b"one"

    asyncio.run(scenario())


def test_background_work_ends_with_its_block_although_it_swallows_cancellations():
    async def stubborn():
        for _ in range(5):
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    async def outer():
        async with running(stubborn()):
            await asyncio.Event().wait()

    async def scenario():
        async with running(outer()):
            for _ in range(2):  # one turn of the loop for each to begin
                await asyncio.sleep(0)
        return len(asyncio.all_tasks())

    assert asyncio.run(scenario()) == 1
