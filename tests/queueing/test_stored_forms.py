"""What the broker writes to Redis is read by other versions, so its form is fixed."""

import json
import time

from bridgebeats.queueing.policy import Cause, Pause

STORED_PAUSE = {"operation": "*", "until": int(time.time()) + 86_400, "cause": "rate_limit", "reason": "429"}
PAUSE = Pause("*", STORED_PAUSE["until"], Cause.RATE_LIMIT, "429")


def test_a_pause_is_stored_in_one_form_however_it_is_written(rig):
    for write in (rig.store.merge, rig.store.resume):
        rig.client.delete("queue:q:pauses")
        write([PAUSE])

        assert json.loads(rig.client.hget("queue:q:pauses", "*")) == STORED_PAUSE
        assert rig.store.pauses() == [PAUSE]


def test_a_once_name_is_the_actor_and_arguments_as_json(rig):
    rig.broker.send("q", "act", ("a", True), once=True)
    rig.broker.send("q", "act", ["a", True], once=True)

    assert rig.client.smembers("queue:q:once") == {b'["act",["a",true]]'}
    assert rig.state.waiting == 1


def test_a_once_message_from_version_0_1_0_is_served_and_its_name_is_cleared(rig):
    message = {"queue_name": "q", "actor_name": "act", "args": [1], "kwargs": {}, "options": {}}
    rig.client.xadd("queue:q:background", {"message": json.dumps(message), "once": "act(1,)"})
    rig.client.sadd("queue:q:once", "act(1,)")

    assert rig.values() == [[1]]
    assert not rig.client.exists("queue:q:once")
