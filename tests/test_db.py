from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from bridgebeats.db import GroupCommit, new
from bridgebeats.runtime.models import Setting


@pytest.mark.parametrize(
    ("later", "transactions"),
    [
        ("bc", ["a", "bc"]),
        ("bcde", ["a", "bcd", "e"]),
        ("b!c", ["a", "b", "c"]),
    ],
)
def test_waiting_threads_share_a_transaction_and_only_the_culprit_fails(wait_until, later, transactions):
    stored, first_may_end = [], Event()

    def store(letters):
        first_may_end.wait()
        if "!" in letters:
            raise ValueError
        stored.append("".join(letters))

    together, calls = GroupCommit(store, most=3), {}
    with ThreadPoolExecutor(5) as threads:
        for letter in "a" + later:
            calls[letter] = threads.submit(together.store, letter)
            wait_until(lambda: len(together._waiting) == len(calls))
        first_may_end.set()

    assert stored == transactions
    assert {letter for letter, call in calls.items() if call.exception()} == {"!"} & {*later}


def test_the_row_mapper_refuses_a_field_that_the_model_lacks():
    assert new(Setting, key="attempts").key == "attempts"
    with pytest.raises(TypeError, match="Setting has no field named kye"):
        new(Setting, kye="attempts")
