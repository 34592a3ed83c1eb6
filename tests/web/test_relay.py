import asyncio
from contextlib import ExitStack

from bridgebeats.web.relay import Relay


def test_listeners_share_a_subscription_that_outlives_a_restart_and_ends_with_them(spare_redis, settings):
    settings.REDIS_URL = spare_redis.url
    relay = Relay()

    async def subscribers():
        [(_, count)] = await relay.client.pubsub_numsub("news")
        return count

    async def scenario():
        inboxes = [asyncio.Queue(), asyncio.Queue()]
        async with asyncio.timeout(60), relay.open():
            with ExitStack() as listening:
                listening.enter_context(relay.listen("news", lambda message: 1 / 0))
                for inbox in inboxes:
                    listening.enter_context(relay.listen("news", inbox.put_nowait))
                assert [await inbox.get() for inbox in inboxes] == [None, None]
                assert await relay.client.publish("news", "one") == 1
                assert [await inbox.get() for inbox in inboxes] == [b"one", b"one"]

                await asyncio.to_thread(spare_redis.restart)

                assert await inboxes[0].get() is None
                await relay.client.publish("news", "two")
                while await inboxes[0].get() != b"two":
                    pass
            while await subscribers():
                await asyncio.sleep(0.01)

    asyncio.run(scenario())
