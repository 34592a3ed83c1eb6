"""What the broker does while Redis or the application's own store is away."""


def away(*arguments):
    raise OSError("the database is away")


def test_a_consumer_outlives_the_loss_of_redis_and_the_database_together(
    breakable_rig, monkeypatch, wait_until
):
    rig, served, recalls = breakable_rig, [], []

    def lose_both(number):
        if not served:
            monkeypatch.setattr(rig.policy, "recall", lambda queue: away(recalls.append(queue)))
            rig.client.flushall()
            wait_until(lambda: recalls)
        served.append(number)

    rig.actor(lose_both)
    rig.work()
    rig.send(1)
    wait_until(lambda: served)
    recalls.clear()
    wait_until(lambda: len(recalls) > 3, timeout=10)

    rig.policy.recall = lambda queue: ((), ())
    rig.send(2)
    rig.join()

    assert served == [1, 2]
